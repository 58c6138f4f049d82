create table settings_edits (
    owner text not null,        -- who can take the edit out again, such as one scope's install
    file text not null,
    edit blob not null,
    primary key (owner, file)
);
