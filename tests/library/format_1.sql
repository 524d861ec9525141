-- A store of format version 1. Every later vidgenre must read it; never edit it.
PRAGMA application_id = 1447513682;
PRAGMA user_version = 1;
CREATE TABLE actions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE decisions (
    action INTEGER NOT NULL REFERENCES actions,
    video TEXT NOT NULL,
    genres TEXT NOT NULL,
    PRIMARY KEY (action, video)
);
CREATE TABLE genres (name TEXT PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE models (number INTEGER PRIMARY KEY, result TEXT NOT NULL);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO actions (number) VALUES (1), (3);
INSERT INTO decisions VALUES
    (1, 'file:films/a.mp4', '["red"]'),
    (1, 'id:note', '[]'),
    (1, 'text:9441b48a362654f2653d2e88de00bbaa', '["green"]'),
    (3, 'file:films/a.mp4', '["blue", "teal"]');
INSERT INTO genres VALUES ('teal', 'Between blue and green.');
