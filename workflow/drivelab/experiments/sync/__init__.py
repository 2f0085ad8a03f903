"""Writes that wait until they are safe, as databases make them: etcd's test and Ceph's."""
