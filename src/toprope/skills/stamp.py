"""The hash of spec.md that SKILL.md records, to tell when the spec has moved on."""

from codecs import BOM_UTF8
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.skills.layout import MANIFEST, SPEC, names_in
from toprope.skills.manifest import Manifest, read_manifest
from toprope.skills.rules import Problems

KEY = "spec_hash"


def spec_hash(root: Path) -> str:
    return _hash((root / SPEC).read_bytes())


def is_current(manifest: Manifest) -> bool:
    """Whether the recorded hash is the spec's, whichever line ends and BOM either checkout gave it."""
    saved = manifest.file.with_name(SPEC).read_bytes()
    plain = saved.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    forms = [saved, *(mark + plain.replace(b"\n", end) for mark in (b"", BOM_UTF8) for end in (b"\n", b"\r\n"))]
    return manifest.written(KEY).lower() in map(_hash, forms)


def stamp(root: Path) -> bool:
    """Records the spec's hash in SKILL.md, and says whether that changed the file."""
    from toprope.skills.editing import rewrite, with_field

    if missing := next((name for name in (SPEC, MANIFEST) if name not in names_in(root)), None):
        raise UsageError(f"{root} has no {missing}.", "`toprope skill status` names the next step.")
    if not (manifest := read_manifest(root, problems := Problems())):
        raise UsageError(str(problems[-1]))
    return not is_current(manifest) and rewrite(manifest.file, lambda text: with_field(text, KEY, spec_hash(root)))


def _hash(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()[:12]
