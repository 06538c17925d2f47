import pytest
from saved_tables import plain, read

from trynext.errors import InputError


def over_numbers(names):
    rows = (";".join(f"{n * j % 97}.5" for j in range(1, len(names) + 2)) for n in range(60))
    return "\n".join([";".join([*names, "y"]), *rows])


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Größe"]),
        ("cp1252", ["Año", "Tamaño"]),
        ("cp1252", ["Température (°C)", "Area (m²)", "Preis €"]),
        ("cp1252", ["£Leeds"]),
        ("cp1250", ["Płeć", "Wzrost", "Miejscowość"]),
        ("cp1250", ["Příjmení", "Věk", "Město"]),
        ("cp1251", ["Москва", "Казань", "Пермь"]),
        ("cp932", ["東京都", "さいたま", "髙知"]),
        ("cp949", ["서울", "부산", "대구"]),
        ("gbk", ["北京", "上海", "广州"]),
    ],
)
def test_code_pages_are_known_from_a_header_or_from_cells(tmp_path, encoding, words):
    assert list(read(tmp_path, over_numbers(words).encode(encoding)).columns) == [*words, "y"]
    content = "n,word\n" + "".join(f"1,{word}\n" for word in words)
    assert plain(read(tmp_path, content.encode(encoding)))["word"] == words


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["España"]),
        ("cp1252", ["µg/m³"]),
        ("cp1252", ["Città", "Età"]),
        ("cp1250", ["Łódź", "Gdańsk"]),
    ],
)
def test_too_few_words_to_tell_are_refused_with_the_right_option(tmp_path, encoding, words):
    content = over_numbers(words).encode(encoding)
    with pytest.raises(InputError, match=f"read.encoding={encoding}"):
        read(tmp_path, content)
    assert list(read(tmp_path, content, encoding=encoding).columns) == [*words, "y"]


@pytest.mark.parametrize(("encoding", "town"), [("cp1252", "Sète"), ("cp1250", "Łódź"), ("cp1254", "Şehir")])
def test_one_later_row_is_settled_by_trainings_words(tmp_path, encoding, town):
    content = f"n,town\n1,{town}\n"
    assert plain(read(tmp_path, content.encode(encoding), like=read(tmp_path, content)))["town"] == [town]


def test_a_code_page_that_shows_only_late_in_the_file(tmp_path):
    last = "2,Les Misérables\n".encode("cp1252")
    assert read(tmp_path, b"n,title\n" + b"1,Heat\n" * 50_000 + last)["title"].levels[1] == "Les Misérables"
    with pytest.raises(InputError, match=r"read\.encoding"):
        read(tmp_path, b"n,title\n" + (b"1," + b"Heat" * 1000 + b"\n") * 1100 + last)


@pytest.mark.parametrize("bad", [b"Bad\xff", b"Caf\xe9 au lait", b"Caf\xe9"])
def test_one_bad_byte_does_not_garble_utf8(tmp_path, bad):
    content = "n,town\n1,Köln\n2,".encode() + bad + b"\n"
    with pytest.raises(InputError, match=r"read\.encoding"):
        read(tmp_path, content)
    assert plain(read(tmp_path, content, encoding="utf-8"))["town"] == ["Köln", bad.decode(errors="replace")]


def test_a_replacement_character_is_no_damage(tmp_path):
    table = read(tmp_path, "n,town\n1,K\ufffdln\n")
    assert (table["town"].levels, table.notes) == (("K\ufffdln",), ())
