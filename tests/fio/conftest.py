from fio_files import made, tidy, write

__all__ = ["made", "tidy", "write"]
