"""Makes the lock entry for a skill as it was fetched: the `skills` CLI's fields in its order, then ours."""

import time
from pathlib import Path

from toprope.skills.install.content import Package, installed_hash
from toprope.skills.install.fetching import Checkout
from toprope.skills.install.lock import Entry
from toprope.skills.install.placement import Placement
from toprope.skills.layout import MANIFEST


def pinned(checkout: Checkout, folder: Path, package: Package, placement: Placement, old: Entry) -> Entry:
    source, scope = checkout.source, placement.scope
    entry: Entry = dict.fromkeys(("source", "sourceUrl", "ref")) | source.recorded(scope) | {"sourceType": source.kind}
    entry["skillPath"] = str(folder.relative_to(checkout.root) / MANIFEST) if checkout.commit else None
    if scope.is_user:
        entry["skillFolderHash"] = checkout.tree_id(folder) if source.kind == "github" else package.hash
    entry |= {"computedHash": package.hash, "commit": checkout.commit or None}
    entry |= {"installedHash": installed_hash(package.files)} | placed(placement)
    entry = {key: value for key, value in (entry | old | entry).items() if value is not None}
    if scope.is_user and entry != old:
        now = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
        entry |= {"installedAt": old.get("installedAt", now), "updatedAt": now}
    return entry


def placed(placement: Placement) -> Entry:
    return {"agents": sorted(set(placement.agents)), "mode": "copy" if placement.copy else "symlink"}
