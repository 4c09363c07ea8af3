"""The files of one tracking: their places are checked before the work, and finished work is never thrown away."""

from pathlib import Path

from facetrail.errors import InputError, InTheWayError, PersonNotFoundError
from facetrail.formats.openface import write_csv
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place, free_name, numbered_names
from facetrail.result import Result
from facetrail.store import check_replaceable, save_result, store_tracking
from facetrail.store.beside import clear_table_stand_ins, lookalike, table_beside


class ResultAndTable:
    """`NAME.facetrail` and `NAME.csv`. Making one refuses what may not be replaced."""

    def __init__(self, stored: Path, planned: Coverage, overwrite: bool = False) -> None:
        self._stored, self._planned, self._overwrite = stored, planned, overwrite
        check_replaceable(stored, planned, overwrite)
        self._table = Place(table := table_beside(stored), planned, overwrite, lookalike(table))

    def save(self, tracked: Result) -> Result:
        """As `save_result`. The table is drafted first, so that a full disk leaves the earlier pair as it was."""
        result = None
        try:
            with self._table.draft(Coverage.of(tracked)) as draft:
                write_csv(tracked, draft)
                result = store_tracking(tracked, self._stored, self._planned, self._overwrite)
                if result is not tracked:  # it has the edits that the file held
                    write_csv(result, draft)
                draft.touch()  # see `is_behind`
        except InTheWayError as error:  # it came during the work
            kept = self._stored
            if result is None:
                save_result(tracked, kept := free_name(self._stored))
            advice = f"the tracking is kept in {kept}, and `facetrail export` writes its CSV"
            raise InTheWayError(error.path, error.reason, advice) from error
        clear_table_stand_ins(self._table.path, self._planned)
        return result

    def keep_everybody(self, error: PersonNotFoundError) -> InputError:
        """Not under the usual name, where the others would pass for the person who was asked for."""
        for path in numbered_names(self._stored.with_suffix(f".everybody{self._stored.suffix}")):
            try:
                save_result(error.everybody, path)
                break
            except InTheWayError:
                continue
        return InputError(f"{error}; everybody is kept in {path}, for `facetrail export --person ID`")
