"""TSPLIB instances, fetched on request and checked against the digests in the table of optima."""

from pathlib import Path

import pooch

from formicary import data
from formicary.core.checks import InputError
from formicary.envs.formats.files import download_folder

SOURCE = "https://raw.githubusercontent.com/rhgrant10/tsplib95/57e73472ac2bdf64562b0c1cafa058395591da0a/archives/problems"


def download(*names: str, source: str = SOURCE) -> list[Path]:
    """Put instances such as ``berlin52`` in the user's cache, unless they are there already."""
    rows = {key: row for row in data.catalogue() for key in (row["file"], Path(row["file"]).stem)}
    if unknown := [name for name in names if name not in rows]:
        raise InputError(f"no TSPLIB instance is called {', '.join(unknown)}")
    paths = []
    for row in (rows[name] for name in names):
        url = f"{source}/{Path(row['file']).suffix[1:]}/{row['file']}"
        try:
            paths.append(Path(pooch.retrieve(url, f"sha256:{row['sha256']}", row["file"], download_folder())))
        except ValueError:
            raise InputError(f"{url} does not have the expected SHA-256, and was discarded") from None
        except OSError as error:
            raise OSError(f"could not download {url}: {error}") from None
    return paths
