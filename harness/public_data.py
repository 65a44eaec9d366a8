"""OSDU's public test data, which is not part of this project."""

import tarfile

REFERENCE_VALUE_VARIABLES = {
    "DATA_OWNERS_GROUP": "data.default.owners@opendes.example.com",
    "DATA_VIEWERS_GROUP": "data.default.viewers@opendes.example.com",
    "LEGAL_TAG": "opendes-public",
    "ISO_3166_ALPHA_2_CODE": "NO",
}


def unpack_osdu_data(folder, into):
    into.mkdir(exist_ok=True)
    for path in folder.iterdir():
        if path.name.endswith(".tar.xz"):
            with tarfile.open(path) as archive:
                archive.extractall(into, filter="data")
        elif path.suffix == ".txt":
            (into / path.name).write_bytes(path.read_bytes())
    return into
