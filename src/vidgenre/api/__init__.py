"""The functions that `import vidgenre` offers. Each builds a spec once, and passes it down."""
