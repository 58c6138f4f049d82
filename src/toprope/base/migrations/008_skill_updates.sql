create table update_verdicts (      -- how a learned update compared with the version that it replaced
    folder text not null,
    manifest text not null,         -- a digest of the SKILL.md that was measured
    estimate blob not null,
    primary key (folder, manifest)
);
