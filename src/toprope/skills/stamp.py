"""The hash of spec.md that SKILL.md records, to tell when the spec has moved on."""

from codecs import BOM_UTF8
from pathlib import Path

from toprope.skills.layout import SPEC
from toprope.skills.manifest import Manifest

KEY = "spec_hash"


def spec_hash(root: Path) -> str:
    return _hash((root / SPEC).read_bytes())


def is_current(manifest: Manifest) -> bool:
    """Whether the recorded hash is the spec's, whichever line ends and BOM either checkout gave it."""
    saved = manifest.file.with_name(SPEC).read_bytes()
    plain = saved.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    forms = [saved, *(mark + plain.replace(b"\n", end) for mark in (b"", BOM_UTF8) for end in (b"\n", b"\r\n"))]
    return manifest.written(KEY).lower() in map(_hash, forms)


def _hash(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()[:12]
