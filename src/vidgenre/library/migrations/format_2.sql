-- The tables of format 2 that the step from format 1 fills, or the step to format 3 reads.
-- Never edit them.

CREATE TABLE actions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    who TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE decisions (
    action INTEGER NOT NULL REFERENCES actions,
    video INTEGER NOT NULL REFERENCES videos,
    genres TEXT,  -- [] is "none of these"; NULL removes the label, unless it is a skip
    skip INTEGER NOT NULL DEFAULT 0,
    sampled INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (action, video)
);

CREATE TABLE genre_edits (
    action INTEGER NOT NULL REFERENCES actions,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL  -- the description, or the other genre's name
);

CREATE TABLE models (number INTEGER PRIMARY KEY, result TEXT NOT NULL);

CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE scorers (
    number INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    genres TEXT NOT NULL,
    edited INTEGER NOT NULL
);

CREATE TABLE videos (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    position NOT NULL DEFAULT 0,  -- sorts as the input does
    present INTEGER NOT NULL DEFAULT 0,
    content TEXT NOT NULL DEFAULT '',
    stamp TEXT NOT NULL DEFAULT '',  -- changes with its files' sizes and dates, or its row
    due INTEGER NOT NULL DEFAULT 1,  -- it must be read again
    series TEXT NOT NULL DEFAULT '',
    given TEXT,  -- the manifest's own label
    -- The model's answer:
    scorer INTEGER REFERENCES scorers,
    status TEXT NOT NULL DEFAULT 'waiting',
    suggested TEXT NOT NULL DEFAULT '[]',
    accepted INTEGER NOT NULL DEFAULT 0,
    confidence REAL NOT NULL DEFAULT 0,
    -- What its decisions add up to:
    tally INTEGER,
    version INTEGER NOT NULL DEFAULT 0,
    latest INTEGER NOT NULL DEFAULT 0,  -- as version, but skips count
    sampled INTEGER NOT NULL DEFAULT 0,
    checked INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE details (
    number INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE,
    video TEXT NOT NULL,
    former TEXT NOT NULL DEFAULT '[]',
    answer TEXT NOT NULL DEFAULT '{}',
    own_scores BLOB,  -- float64, before its series had a say
    scores BLOB
);

CREATE TABLE timelines (
    video INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE,
    scorer INTEGER NOT NULL REFERENCES scorers,
    stamp TEXT NOT NULL,
    segments TEXT NOT NULL
);
