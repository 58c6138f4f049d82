create table learning_files (
    id integer primary key,     -- the rowid in learning_texts
    repository text not null,
    path text not null,
    stamp text not null,        -- size and time of change, as last indexed
    unique (repository, path)
);

create virtual table learning_texts using fts5(heading, text, tokenize = 'porter unicode61 remove_diacritics 2');
