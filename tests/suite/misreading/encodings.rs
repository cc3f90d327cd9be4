//! Files that are not UTF-8.

use super::*;

#[test]
fn text_that_is_not_unicode_needs_its_encoding() {
    let temporary = copy_of("../cases/tables");
    let folder = temporary.path();
    let marked = ["\u{FEFF}".as_bytes(), "images,question,answer\na.png,Où,x\n".as_bytes()].concat();
    std::fs::write(folder.join("marked.csv"), marked).unwrap();
    let unmarked: Vec<u8> = "images,question,answer\na.png,Q,x\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.join("unmarked.csv"), unmarked).unwrap();
    for (name, encoding, question) in [
        ("cyrillic.csv", "windows-1251", "Что на первом фото\n"),
        ("mac.csv", "macintosh", "Où est le café\n"),
        ("chinese.csv", "gbk", "第一张图片里有什么\n"),
        ("unmarked.csv", "utf-16le", "Q\n"),
        ("marked.csv", "gbk", "Où\n"),
    ] {
        let read = preview(folder.join(name).to_str().unwrap(), &["--encoding", encoding]);
        assert!(each(&read, "prompt")[0].as_str().unwrap().starts_with(question), "{read}");
        if name != "marked.csv" {
            assert_fails(folder, &["eval", name, "--out=out"], &[name, "is not UTF-8", "--encoding"]);
        }
    }
    assert_fails(folder, &["eval", "mac.csv", "--preview", "--encoding=euc-kr"], &["line 2", "is not EUC-KR"]);
    assert_fails(folder, &["eval", "mac.csv", "--preview", "--encoding=morse"], &["no encoding", "windows-1252"]);
    assert_eq!(evaluate(folder, "cyrillic.csv", "out", &["--encoding=cp1251"])["data"]["encoding"], "windows-1251");
    assert_fails(
        folder,
        &["eval", "cyrillic.csv", "--out=out", "--encoding=koi8-r", "--model", &tiny("qwen2_5_vl")],
        &["encoding"],
    );

    std::fs::create_dir(folder.join("splits")).unwrap();
    std::fs::copy(folder.join("cyrillic.csv"), folder.join("splits/test.csv")).unwrap();
    std::fs::copy(folder.join("marked.csv"), folder.join("splits/train.csv")).unwrap();
    assert_fails(folder, &["eval", "splits", "--preview"], &["test.csv", "--encoding"]);
}

#[test]
fn a_file_of_two_encodings_is_refused_at_its_line() {
    let folder = tempfile::tempdir().unwrap();
    assert_fails(folder.path(), &["eval", &case("tables/stray-byte.csv"), "--preview"], &["line 3", "UTF-8"]);
}
