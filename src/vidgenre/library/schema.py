"""The tables of a library. docs/library.md says what the format promises."""

FORMAT_VERSION = 2
APPLICATION_ID = 0x56474E52  # "VGNR"

# Lists of genres are JSON arrays. The first five tables are what people did and chose. All the
# rest follows from those and from the collection, except the features of feedback.
STATEMENTS = (
    """CREATE TABLE actions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        made TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        who TEXT NOT NULL,
        kind TEXT NOT NULL,
        text TEXT NOT NULL
    )""",
    "CREATE INDEX actions_by_who ON actions (who)",
    """CREATE TABLE decisions (
        action INTEGER NOT NULL REFERENCES actions,
        video INTEGER NOT NULL REFERENCES videos,
        genres TEXT,  -- [] is "none of these"; NULL removes the label, unless it is a skip
        skip INTEGER NOT NULL DEFAULT 0,
        sampled INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (action, video)
    )""",
    "CREATE INDEX decisions_by_video ON decisions (video, action)",
    """CREATE TABLE genre_edits (
        action INTEGER NOT NULL REFERENCES actions,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        value TEXT NOT NULL  -- the description, or the other genre's name
    )""",
    "CREATE TABLE models (number INTEGER PRIMARY KEY, result TEXT NOT NULL)",
    "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # Every model that has answered. Its genres take in the edits up to the action `edited`.
    """CREATE TABLE scorers (
        number INTEGER PRIMARY KEY,
        digest TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        genres TEXT NOT NULL,
        edited INTEGER NOT NULL
    )""",
    # A row for each combination that a list can be filtered by, so that counting scans no videos.
    """CREATE TABLE tallies (
        number INTEGER PRIMARY KEY,
        present INTEGER NOT NULL,
        genres TEXT NOT NULL,
        decision TEXT NOT NULL,
        "by" TEXT NOT NULL,
        status TEXT NOT NULL,
        skipped INTEGER NOT NULL,
        videos INTEGER NOT NULL DEFAULT 0,
        UNIQUE (present, genres, decision, "by", status, skipped)
    )""",
    """CREATE TABLE videos (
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
        tally INTEGER REFERENCES tallies,
        version INTEGER NOT NULL DEFAULT 0,
        latest INTEGER NOT NULL DEFAULT 0,  -- as version, but skips count
        sampled INTEGER NOT NULL DEFAULT 0,
        checked INTEGER NOT NULL DEFAULT 0
    )""",
    *(
        f"CREATE INDEX videos_by_{column} ON videos ({column}, tally)"
        for column in ("key", "name", "position", "confidence", "latest", "content", "series")
    ),
    "CREATE INDEX videos_by_tally ON videos (tally)",
    """CREATE TRIGGER retally AFTER UPDATE OF tally ON videos BEGIN
        UPDATE tallies SET videos = videos - 1 WHERE number = old.tally;
        UPDATE tallies SET videos = videos + 1 WHERE number = new.tally;
    END""",
    "CREATE TABLE series_due (series TEXT PRIMARY KEY, mark INTEGER NOT NULL)",
    # The wide columns are apart, to keep scans of the videos short.
    """CREATE TABLE details (
        number INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE,
        video TEXT NOT NULL,
        former TEXT NOT NULL DEFAULT '[]',
        answer TEXT NOT NULL DEFAULT '{}',
        own_scores BLOB,  -- float64, before its series had a say
        scores BLOB
    )""",
    "CREATE VIRTUAL TABLE titles USING fts5 (text, tokenize = 'trigram')",
    """CREATE TRIGGER forget AFTER DELETE ON videos BEGIN
        UPDATE tallies SET videos = videos - 1 WHERE number = old.tally;
        DELETE FROM titles WHERE rowid = old.number;
    END""",
    # Piece 0 is the whole video, and the others are stretches of its timeline.
    """CREATE TABLE embeddings (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,
        video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
        source TEXT NOT NULL,
        piece INTEGER NOT NULL,
        network TEXT NOT NULL,
        digest TEXT NOT NULL,
        mean BLOB NOT NULL,
        UNIQUE (video, source, piece)
    )""",
    """CREATE TABLE parts (
        serial INTEGER PRIMARY KEY REFERENCES embeddings ON DELETE CASCADE,
        features BLOB NOT NULL
    )""",
    # All that is said or written. A row's id is its embedding's serial, then ten bits of its own.
    """CREATE VIRTUAL TABLE passages USING fts5 (
        text, time_s UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
    """CREATE TRIGGER unsay AFTER DELETE ON embeddings BEGIN
        DELETE FROM passages WHERE rowid >= old.serial << 10 AND rowid < (old.serial + 1) << 10;
    END""",
    """CREATE TABLE timelines (
        video INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE,
        scorer INTEGER NOT NULL REFERENCES scorers,
        stamp TEXT NOT NULL,
        segments TEXT NOT NULL
    )""",
    # Answers to uploads. One that got feedback has a video, and is kept for good.
    """CREATE TABLE uploads (
        number INTEGER PRIMARY KEY,
        answer TEXT NOT NULL UNIQUE,
        made_s REAL NOT NULL,
        video INTEGER REFERENCES videos,
        about TEXT NOT NULL
    )""",
    "CREATE INDEX uploads_by_video ON uploads (video)",
    """CREATE TABLE upload_features (
        upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
        extractor TEXT NOT NULL,
        features BLOB NOT NULL,
        PRIMARY KEY (upload, extractor)
    )""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
