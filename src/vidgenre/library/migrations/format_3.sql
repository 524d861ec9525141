-- The tables of format 3, under the module that owns each. Lists of genres are JSON arrays of their
-- ids. "IF NOT EXISTS" marks a table that format 2 had in the same shape.

-- database.py: small typed records, each a dataclass of the module that owns it.
CREATE TABLE state (kind TEXT PRIMARY KEY, value TEXT NOT NULL);

-- videos.py
CREATE TABLE videos (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL DEFAULT '',  -- the one that a manifest or a server gave, if any
    name TEXT NOT NULL,  -- that id, or else the path or the row's number
    path TEXT NOT NULL DEFAULT '',  -- from the collection's folder
    part TEXT NOT NULL DEFAULT '',  -- as "#t=START,END"
    content TEXT NOT NULL DEFAULT '',
    encodings TEXT NOT NULL DEFAULT '',  -- the contents that it had before, a line each
    row_digest TEXT NOT NULL DEFAULT '',  -- changes with its row, or its files' sizes and dates
    file TEXT NOT NULL DEFAULT '[]',  -- the media file's size, dates and inode
    position NOT NULL DEFAULT 0,  -- sorts as the input does
    present INTEGER NOT NULL DEFAULT 0,
    original TEXT NOT NULL DEFAULT '',  -- where it was before a copy took its place
    cut_from INTEGER REFERENCES videos,  -- for a part that only a label has named
    is_upload INTEGER NOT NULL DEFAULT 0,
    has_text INTEGER NOT NULL DEFAULT 1,  -- 0 once it is gone, and its text was dropped
    former TEXT NOT NULL DEFAULT '[]',
    fields TEXT NOT NULL,
    appearance BLOB
);
CREATE INDEX videos_by_name ON videos (name);
CREATE INDEX videos_by_path ON videos (path);
CREATE INDEX videos_by_content ON videos (content);
CREATE INDEX videos_by_cut_from ON videos (cut_from) WHERE cut_from IS NOT NULL;
CREATE INDEX videos_moved ON videos (number) WHERE former != '[]';
CREATE INDEX videos_gone ON videos (number) WHERE NOT present AND has_text;
CREATE VIRTUAL TABLE IF NOT EXISTS titles USING fts5 (text, tokenize = 'trigram');

-- labels.py
CREATE TABLE actions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    who TEXT NOT NULL,  -- a person, or a manifest
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    source TEXT NOT NULL DEFAULT 'person',  -- or manifest or site
    from_file TEXT NOT NULL DEFAULT '',  -- the tables that it was read from, a line each
    said_s REAL NOT NULL DEFAULT 0,  -- when that table was saved, or else when it was made
    undone_by INTEGER REFERENCES actions
);
CREATE INDEX actions_by_who ON actions (who);
CREATE INDEX actions_by_undoing ON actions (undone_by) WHERE undone_by IS NOT NULL;
CREATE TABLE labels (
    action INTEGER NOT NULL REFERENCES actions,
    video INTEGER NOT NULL REFERENCES videos,
    genres TEXT,  -- [] is "none of these"; NULL removes the label, unless it is a skip
    skip INTEGER NOT NULL DEFAULT 0,
    sampled INTEGER NOT NULL DEFAULT 0,  -- the video was drawn at random
    PRIMARY KEY (action, video)
);
CREATE INDEX labels_by_video ON labels (video, action);
-- What each video's labels add up to.
CREATE TABLE standing (
    video INTEGER PRIMARY KEY REFERENCES videos,
    action INTEGER REFERENCES actions,
    genres TEXT,
    version INTEGER NOT NULL,  -- the action, but 0 for a manifest's label that corrects no other
    latest INTEGER NOT NULL,  -- as version, but skips count
    skipped INTEGER NOT NULL,
    sampled INTEGER NOT NULL,
    checked INTEGER NOT NULL
);
CREATE INDEX standing_by_genres ON standing (genres);
CREATE INDEX standing_by_action ON standing (action);

-- genres.py and editions.py: a genre as its list or its first label gave it, and people's edits since.
CREATE TABLE genres (
    id INTEGER PRIMARY KEY,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    parent INTEGER REFERENCES genres,
    listed_as TEXT NOT NULL DEFAULT '',  -- its name in the last list or model that had it
    listed INTEGER NOT NULL DEFAULT 0,  -- the chosen list or model has it
    in_model INTEGER NOT NULL DEFAULT 0,  -- the model in use has it
    own_id TEXT NOT NULL DEFAULT '',  -- in the user's vocabulary
    details TEXT NOT NULL DEFAULT '{}'  -- its other names, as `genres.Details`
);
CREATE TABLE genre_edits (
    action INTEGER NOT NULL REFERENCES actions,
    genre INTEGER NOT NULL REFERENCES genres,
    kind TEXT NOT NULL,  -- add, label (a label brought it in), describe, rename, merge or delete
    value NOT NULL DEFAULT ''  -- the description, the new name, or the other genre
);

-- models.py: those in the folder "models".
CREATE TABLE models (
    number INTEGER PRIMARY KEY,
    genres TEXT NOT NULL,  -- by column
    action INTEGER NOT NULL,  -- the last one that it took in
    result TEXT NOT NULL
);
-- What cross-validation said of a model's training videos.
CREATE TABLE held_out (
    model INTEGER NOT NULL REFERENCES models,
    video INTEGER NOT NULL REFERENCES videos,
    scores BLOB NOT NULL,  -- float32; NaN outside the folds that were run
    suspect INTEGER,  -- its place among the doubted labels
    PRIMARY KEY (model, video)
);
-- Every model that has answered: one of those, or the chosen one, under the options of the time.
CREATE TABLE scorers (
    number INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    names TEXT NOT NULL,  -- what the model itself calls its columns
    genres TEXT NOT NULL
);

-- answers.py
-- A row for each combination that a list can be filtered by, so that counting scans no videos.
CREATE TABLE buckets (
    number INTEGER PRIMARY KEY,
    present INTEGER NOT NULL,
    genres TEXT NOT NULL,
    decision TEXT NOT NULL,
    "by" TEXT NOT NULL,
    status TEXT NOT NULL,
    skipped INTEGER NOT NULL,
    videos INTEGER NOT NULL DEFAULT 0,
    UNIQUE (present, genres, decision, "by", status, skipped)
);
CREATE TABLE answers (
    video INTEGER PRIMARY KEY REFERENCES videos,
    bucket INTEGER REFERENCES buckets,  -- NULL for a video that no list shows
    position NOT NULL DEFAULT 0,
    latest INTEGER NOT NULL DEFAULT 0,
    due INTEGER NOT NULL DEFAULT 1,  -- it must be read again
    status TEXT NOT NULL DEFAULT 'waiting',
    scorer INTEGER REFERENCES scorers,
    series TEXT NOT NULL DEFAULT '',
    -- The model's decision on the probabilities that are shown:
    suggested TEXT NOT NULL DEFAULT '[]',
    accepted INTEGER NOT NULL DEFAULT 0,
    confidence REAL NOT NULL DEFAULT 0,
    reason TEXT,
    reading TEXT NOT NULL DEFAULT '{}',
    -- Float64 probabilities: the model's own, then after like videos, then after labels too.
    own BLOB,
    informed BLOB,
    shown BLOB
);
CREATE INDEX answers_by_bucket ON answers (bucket);
CREATE INDEX answers_by_position ON answers (position, bucket);
CREATE INDEX answers_by_confidence ON answers (confidence, bucket);
CREATE INDEX answers_by_latest ON answers (latest, bucket);
CREATE INDEX answers_by_series ON answers (series) WHERE series != '';
CREATE TRIGGER count_buckets AFTER UPDATE OF bucket ON answers BEGIN
    UPDATE buckets SET videos = videos - 1 WHERE number = old.bucket;
    UPDATE buckets SET videos = videos + 1 WHERE number = new.bucket;
END;

-- suggestions.py: the videos that were drawn at random for a table.
CREATE TABLE drawn (video INTEGER PRIMARY KEY REFERENCES videos);

-- audits.py: the last audit, and the answers that were accepted when it began.
CREATE TABLE audits (
    number INTEGER PRIMARY KEY,
    made TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    action INTEGER NOT NULL,  -- the last one before the draw
    ended INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE audit_answers (
    audit INTEGER NOT NULL REFERENCES audits,
    video INTEGER PRIMARY KEY REFERENCES videos,
    genres TEXT NOT NULL,  -- the answer that was accepted
    place INTEGER NOT NULL,  -- in the random order
    batch INTEGER NOT NULL DEFAULT 0,  -- the table that it was drawn for; 0 if it is not yet drawn
    asked INTEGER NOT NULL DEFAULT 0  -- it had no label when it was drawn
);
CREATE INDEX audit_answers_asked ON audit_answers (audit) WHERE asked;

-- llm_answers.py. Replies are kept by the digest of the request, so that none is paid for twice.
CREATE TABLE replies (request TEXT PRIMARY KEY, made_s REAL NOT NULL, reply TEXT NOT NULL);
CREATE TABLE llm_answers (
    video INTEGER PRIMARY KEY REFERENCES videos,
    model TEXT NOT NULL,
    made TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    digest TEXT NOT NULL,  -- of what was read of the video
    genres TEXT,  -- [] is "none of these"; NULL is a reply that could not be used
    stated REAL NOT NULL,  -- the model's own confidence
    sampled INTEGER NOT NULL,  -- the video was drawn at random
    needed REAL,  -- for a video whose genre was known: the points that the model had to earn
    agreed INTEGER NOT NULL,
    -- After our own model has had its say:
    confidence REAL,
    accepted INTEGER NOT NULL DEFAULT 0
);

-- embeddings.py. Piece 0 is the whole video, and the others are stretches of its timeline.
CREATE TABLE IF NOT EXISTS embeddings (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    source TEXT NOT NULL,
    piece INTEGER NOT NULL,
    network TEXT NOT NULL,
    digest TEXT NOT NULL,
    mean BLOB NOT NULL,
    UNIQUE (video, source, piece)
);
CREATE TABLE IF NOT EXISTS parts (
    serial INTEGER PRIMARY KEY REFERENCES embeddings ON DELETE CASCADE,
    features BLOB NOT NULL
);

-- passages.py: all that is said or written. A row's id is its embedding's serial, then ten bits.
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5 (
    text, time_s UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER delete_passages AFTER DELETE ON embeddings BEGIN
    DELETE FROM passages WHERE rowid >= old.serial << 10 AND rowid < (old.serial + 1) << 10;
END;

-- segments.py
CREATE TABLE timelines (
    video INTEGER PRIMARY KEY REFERENCES videos,
    scorer INTEGER NOT NULL REFERENCES scorers,
    digest TEXT NOT NULL,  -- of what was read
    segments TEXT NOT NULL,
    error TEXT
);

-- uploads.py. One that got feedback has a video, and is kept for good.
CREATE TABLE IF NOT EXISTS uploads (
    number INTEGER PRIMARY KEY,
    answer TEXT NOT NULL UNIQUE,
    made_s REAL NOT NULL,
    video INTEGER REFERENCES videos,
    about TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS uploads_by_video ON uploads (video);
CREATE TABLE IF NOT EXISTS upload_features (
    upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
    extractor TEXT NOT NULL,
    features BLOB NOT NULL,
    PRIMARY KEY (upload, extractor)
);
