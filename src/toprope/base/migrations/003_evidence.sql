-- A rebased commit has a new id and the same patch id, by which its record is found again.
alter table commits add column patch text;
create index commits_by_patch on commits (patch);
