from facetrail.outputs.notes import NOTES_FOLDER


def listing(folder):
    """The files below a folder, also hidden ones, but without facetrail's notes."""
    files = (path for path in folder.rglob("*") if path.is_file() and NOTES_FOLDER not in path.parts)
    return sorted(path.relative_to(folder).as_posix() for path in files)
