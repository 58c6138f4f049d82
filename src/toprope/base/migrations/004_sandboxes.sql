create table sandboxes (
    path text primary key,
    repository text not null,   -- its main checkout
    name text not null unique,
    port integer not null unique,
    ready integer not null      -- whether its files are copied and its set-up has run
);

create table tasks (
    id integer primary key,
    brief text not null,
    repository text not null,
    flow text not null,
    state text not null default 'todo',
    run text references runs,
    created real not null,
    deleted real
);
create index tasks_by_run on tasks (run) where run is not null;

-- In the run's own transaction, so that no crash leaves a task behind its run.
create trigger tasks_follow_runs after update of state on runs when new.state != old.state
begin
    update tasks set state = case new.state
        when 'running' then 'in-progress'
        when 'failed' then 'blocked'
        when 'cancelled' then 'todo'
        else new.state
    end where run = new.id;
end;
