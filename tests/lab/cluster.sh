#!/usr/bin/env bash
# Runs a command beside a real Slurm of two nodes, bench-1 and bench-2, on loopback only.
# Usage, as root: tests/lab/cluster.sh COMMAND...
set -euo pipefail

host=$(hostname -s)
if [[ $(getent -s files ahostsv4 "$host" | head -1) != 127.* ]]; then
    # Slurm listens on the host name's address, so take a private name that means loopback.
    if [[ $host != localhost ]]; then
        exec unshare --uts bash -c 'hostname localhost && exec "$@"' - "$0" "$@"
    fi
    echo "Slurm would listen beyond loopback: give localhost as 127.0.0.1 in /etc/hosts." >&2
    exit 1
fi

lab=$(mktemp -d /tmp/drivelab-slurm.XXXXXX)
chmod 755 "$lab"
daemons=()
stop() {
    timeout 10 scancel --user=root 2>/dev/null || true
    for _ in {1..20}; do
        [[ -n $(timeout 5 squeue --noheader 2>/dev/null) ]] || break
        sleep 0.5
    done
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$lab"
}
export SLURM_CONF=$lab/slurm.conf
trap stop EXIT

mkdir "$lab"/{bin,state,bench-1,bench-2}
cat >"$SLURM_CONF" <<END
ClusterName=drivelab
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$lab/munge.socket
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog=$lab/bin/prolog
MpiDefault=none
AccountingStorageType=accounting_storage/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$lab/state
SlurmctldPidFile=$lab/controller.pid
SlurmdSpoolDir=$lab/%n
SlurmdPidFile=$lab/%n.pid
NodeName=bench-1 NodeHostname=$host NodeAddr=127.0.0.1 Port=16821 CPUs=2 RealMemory=8000
NodeName=bench-2 NodeHostname=$host NodeAddr=127.0.0.1 Port=16822 CPUs=2 RealMemory=8000
PartitionName=lab Nodes=ALL Default=YES State=UP
END
# The two nodes stand for two machines, so each has a measuring lock of its own.
printf '#!/bin/sh\necho "export DRIVELAB_LOCK=%s/$SLURMD_NODENAME.lock"\n' "$lab" >"$lab/bin/prolog"
# Snakemake drops SLURM_CONF before its inner srun, which would then ask DNS for a controller.
for tool in srun scontrol; do
    printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v $tool)" \
        >"$lab/bin/$tool"
done
chmod +x "$lab"/bin/*
export PATH=$lab/bin:$PATH:/usr/sbin

(umask 077 && head -c 128 /dev/urandom >"$lab/munge.key")
munged --foreground --key-file="$lab/munge.key" --socket="$lab/munge.socket" \
    --pid-file="$lab/munge.pid" --seed-file="$lab/munge.seed" &>"$lab/munge.log" &
daemons+=($!)
for _ in {1..50}; do [[ -S $lab/munge.socket ]] || sleep 0.1; done
slurmctld -D &>"$lab/controller.log" &
daemons+=($!)
for node in bench-1 bench-2; do
    slurmd -D -N $node &>"$lab/$node.log" &
    daemons+=($!)
done

idle() { [[ $(timeout 5 sinfo --noheader --states=idle --format=%D 2>/dev/null) == 2 ]]; }
for _ in {1..30}; do idle || sleep 1; done
if ! idle; then
    echo "Slurm did not start:" >&2
    tail -n 15 "$lab"/*.log >&2
    exit 1
fi
"$@"
