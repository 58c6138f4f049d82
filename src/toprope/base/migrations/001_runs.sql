create table runs (
    id text primary key,
    workflow text not null,
    title text not null,
    checkout text not null,
    claim text unique,          -- the checkout, while a writing run is unfinished
    state text not null,
    launch blob not null,       -- what to call, with which arguments and config
    summary blob not null,      -- all that `status` shows
    created real not null,
    updated real not null,
    pruned integer not null default false
);
create index runs_by_checkout on runs (checkout, created);
create index runs_by_state on runs (state, checkout);
create index runs_by_age on runs (created);
create index runs_to_prune on runs (created) where not pruned;

create table steps (
    run text not null references runs,
    key text not null,
    state text not null,        -- started, waiting or done
    subject text not null,
    answer blob,
    result blob,
    updated real not null,
    primary key (run, key)
);

create table attempts (
    id integer primary key,
    run text not null references runs,
    step text not null,
    role text not null,
    harness text not null,
    model text,
    session text,
    outcome text not null,      -- started, ok, or the kind of failure
    tokens_in integer not null default 0,
    tokens_out integer not null default 0,
    usd real,
    seconds real not null default 0,
    response blob
);
create index attempts_by_step on attempts (run, step);

create table ledgers (
    run text not null references runs,
    workspace text not null,
    ledger blob not null,
    primary key (run, workspace)
);

create table commits (
    id text primary key,
    run text not null references runs,
    record blob not null
);

create table consents (
    repository text not null,
    kind text not null,
    text text not null,
    note text not null,
    primary key (repository, kind, text)
);
