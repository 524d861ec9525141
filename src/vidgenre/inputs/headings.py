"""The main columns' headings in the common European languages.

A word that means two columns is left out: "Rubrik" is a genre in German and a title in Swedish,
and "etiqueta" is a tag as well as a label.
"""

_TITLE = """titel titre título titolo tytuł název názov titlu cím otsikko tittel başlık naslov
    название заголовок назва заглавие τίτλος"""
_GENRE = """género genere gatunek žánr gen műfaj sjanger lajityyppi tür жанр жанры είδος gattung
    géneros generi gatunki kategorie kategorien catégorie catégories categoría categorías
    categorieën kategoria kategori kategorier kategorija категория категории категорія κατηγορία"""
_DESCRIPTION = """beschreibung inhalt inhaltsangabe descripción descrição descrizione beschrijving
    omschrijving opis popis descriere leírás beskrivning beskrivelse kuvaus açıklama описание опис
    περιγραφή résumé resumen resumo zusammenfassung sinopsis sinopse"""

MANIFEST_HEADINGS = {
    "video": """datei dateiname pfad fichier nomdufichier nomdefichier chemin archivo fichero ruta
        nombredelarchivo nombredearchivo arquivo ficheiro caminho nomefile percorso bestand
        bestandsnaam plik wideo nazwapliku ścieżka soubor súbor fișier fájl fil filnamn filnavn
        tiedosto dosya datoteka файл имяфайла путь видео відео αρχείο βίντεο""",
    "genre": _GENRE,
    "title": _TITLE,
    "description": _DESCRIPTION,
    "tags": """schlagwörter schlagworte stichwörter stichworte motsclés motsclefs étiquettes
        etiquetas palabrasclave palavraschave parolechiave trefwoorden słowakluczowe tagi štítky
        klíčováslova címkék nyckelord taggar nøgleord nøkkelord avainsanat etiketler теги
        ключевыеслова λέξειςκλειδιά""",
    "transcript": """untertitel transkript soustitres subtítulos transcripción legendas sottotitoli
        trascrizione ondertitels napisy titulky undertexter субтитры""",
    "uploader": "kanal kanał chaîne canal canale kanaal autor auteur autore канал автор",
    "group": "gruppe groupe grupo gruppo groep grupa grupp skupina группа",
}
GENRE_LIST_HEADINGS = {
    "name": f"""{_GENRE} bezeichnung nom nombre nome naam nazwa název názov nume név namn navn nimi
        naziv название назва όνομα term terme término termine vorzugsbenennung""",
    "description": f"{_DESCRIPTION} definición definição definizione definitie definicja",
    "scope_note": "verwendungshinweis notedapplication notadealcance notadambito",
    "other_names": "synonyme sinónimos sinonimi synoniemen synonimy синонимы",
    "parent": """oberkategorie oberbegriff übergeordnet padre pai genitore ouder rodzic nadrzędna
        rodič förälder родитель""",
}
