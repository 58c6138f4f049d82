create table learn_switches (       -- a row is this user's opt-in to automatic suggestions
    repository text primary key,
    daily_cap integer not null
);

create table judged_tasks (
    task text not null,
    repository text not null,
    automatic_on text,              -- the day whose cap it counts against
    judgement blob,                 -- null while it is being judged, or if that failed
    primary key (repository, task)
);

create table skill_versions (       -- what saving or restoring a skill replaced
    id integer primary key,
    folder text not null,
    run text,
    files blob not null,
    unique (folder, run)
);
