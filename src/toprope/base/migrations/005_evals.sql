create table eval_trials (
    key text not null,  -- a hash of all that affects the result
    created real not null,
    trial blob not null
);
create index eval_trials_by_key on eval_trials (key);
create index eval_trials_by_age on eval_trials (created);

create table eval_durations (
    subject text primary key,
    seconds real not null
) without rowid;

create table eval_verdicts (
    skill text primary key,  -- its resolved folder
    created real not null,
    estimate blob not null
) without rowid;
