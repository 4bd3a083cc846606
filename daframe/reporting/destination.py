"""Writing a report into a folder that may hold other files too."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from daframe.errors import DaframeError
from daframe.files import write_text

#: Lists the files that reports have written into the folder.
INDEX = ".daframe-report.json"


@contextmanager
def drafting(folder: Path, force: bool, optional: str | None = None) -> Iterator[Path]:
    """A temporary folder, whose files move to `folder` once all are written.

    Without `force` they replace nothing but an earlier report's files. `optional` is the name, without suffix, of
    files that not every report has: an earlier report's are removed, as they would pass for this one's.
    """
    folder.mkdir(parents=True, exist_ok=True)
    index = folder / INDEX
    earlier = set(json.loads(index.read_text(encoding="utf-8"))) if index.exists() else set()
    with TemporaryDirectory(dir=folder, prefix=".draft") as name:
        draft = Path(name)
        yield draft
        written = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
        others = [file for file in written if file not in earlier and (folder / file).exists()]
        if others and not force:
            raise DaframeError(
                f"The report would replace {', '.join(others)} in {folder}. Choose another --out, or add --force."
            )
        outdated = {
            file for file in earlier.difference(written) if file.partition(".")[0] == optional and "/" not in file
        }
        for file in outdated:
            (folder / file).unlink(missing_ok=True)
        write_text(index, json.dumps(sorted(earlier.union(written) - outdated)))
        for file in written:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (draft / file).replace(folder / file)
