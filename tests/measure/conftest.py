from drives.conftest import loops

__all__ = ["loops"]
