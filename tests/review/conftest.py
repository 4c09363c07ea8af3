from tests.refitting.conftest import stored, tracked

__all__ = ["stored", "tracked"]
