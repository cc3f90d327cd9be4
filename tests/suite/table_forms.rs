//! One table in every form that is read.

use crate::common::*;
use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use base64::Engine;
use leakscope::internal::*;
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::Arc;

const LETTERS: [&str; 4] = ["A", "B", "C", "D"];

#[derive(Debug, Clone, PartialEq)]
struct Meant {
    images: Vec<String>,
    question: String,
    options: Vec<String>,
    right: usize,
    category: Option<String>,
}

/// With every sign that some form quotes or escapes.
fn text() -> impl Strategy<Value = String> {
    let letters = prop::sample::select(Vec::from_iter("ab ,;|\t\n'\"\\[]}<&=é猫🐈".chars()));
    prop::collection::vec(letters, 0..10).prop_map(|letters| format!("w{}w", String::from_iter(letters)))
}

fn meant() -> impl Strategy<Value = Meant> {
    let images = prop::collection::vec((0..8).prop_map(|number| data(&format!("own/{number}.png"))), 1..4);
    let parts = (images, text(), prop::collection::vec(text(), 2..5), 0..4usize, prop::option::of(text()));
    parts.prop_map(|(images, question, options, right, category)| Meant {
        right: right % options.len(),
        images,
        question,
        options,
        category,
    })
}

/// Rows of text under a header.
type Sheet = Vec<Vec<String>>;

fn python_list(items: &[String]) -> String {
    let quoted = |item: &String| {
        format!("'{}'", item.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\t', "\\t"))
    };
    format!("[{}]", items.iter().map(quoted).collect::<Vec<_>>().join(", "))
}

fn sheet(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Sheet {
    [header.iter().map(|name| name.to_string()).collect()].into_iter().chain(rows).collect()
}

fn with_lists(rows: &[Meant], list: fn(&[String]) -> String, missing: &str) -> Sheet {
    let cells = |row: &Meant| {
        let category = row.category.clone().unwrap_or(missing.into());
        vec![list(&row.images), row.question.clone(), list(&row.options), LETTERS[row.right].into(), category]
    };
    sheet(&["images", "question", "options", "answer", "category"], rows.iter().map(cells))
}

fn as_vlmevalkit(rows: &[Meant]) -> Sheet {
    let encoded = |path: &String| base64::engine::general_purpose::STANDARD.encode(std::fs::read(path).unwrap());
    let cells = |(index, row): (usize, &Meant)| {
        let first = rows.iter().position(|other| other.images == row.images).unwrap();
        let own = python_list(&row.images.iter().map(encoded).collect::<Vec<_>>());
        let start = [index.to_string(), if first < index { first.to_string() } else { own }, row.question.clone()];
        let options = (0..4).map(|option| row.options.get(option).cloned().unwrap_or_default());
        start
            .into_iter()
            .chain(options)
            .chain([LETTERS[row.right].into(), row.category.clone().unwrap_or_default()])
            .collect()
    };
    sheet(&["index", "image", "question", "A", "B", "C", "D", "answer", "category"], rows.iter().enumerate().map(cells))
}

fn separated(sheet: &Sheet, separator: u8) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    sheet.iter().for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn workbook(sheet: &Sheet) -> Vec<u8> {
    let cell = |text: &String| {
        format!("<c t=\"inlineStr\"><is><t>{}</t></is></c>", text.replace('&', "&amp;").replace('<', "&lt;"))
    };
    let rows: String =
        sheet.iter().map(|row| format!("<row>{}</row>", row.iter().map(cell).collect::<String>())).collect();
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind, target| {
        format!("<Relationships><Relationship Id=\"r\" Type=\"{kinds}/{kind}\" Target=\"{target}\"/></Relationships>")
    };
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/1.xml")),
        (
            "xl/workbook.xml",
            format!("<workbook xmlns:r=\"{kinds}\"><sheets><sheet name=\"s\" r:id=\"r\"/></sheets></workbook>"),
        ),
        ("xl/worksheets/1.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn brotli_parquet(sheet: &Sheet) -> Vec<u8> {
    let fields: String = sheet[0].iter().map(|name| format!("required binary {name} (UTF8);")).collect();
    let schema = parquet::schema::parser::parse_message_type(&format!("message rows {{{fields}}}")).unwrap();
    let packing =
        parquet::file::properties::WriterProperties::builder().set_compression(Compression::BROTLI(Default::default()));
    let mut file =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema.into(), packing.build().into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for column in 0..sheet[0].len() {
        let cells: Vec<ByteArray> = sheet[1..].iter().map(|row| row[column].as_str().into()).collect();
        let mut writer = group.next_column().unwrap().unwrap();
        writer.typed::<ByteArrayType>().write_batch(&cells, None, None).unwrap();
        writer.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn arrow_stream(rows: &[Meant]) -> Vec<u8> {
    let lists = |list: fn(&Meant) -> &Vec<String>| -> ArrayRef {
        let mut column = ListBuilder::new(StringBuilder::new());
        rows.iter().for_each(|row| column.append_value(list(row).iter().map(Some)));
        Arc::new(column.finish())
    };
    let texts =
        |text: fn(&Meant) -> Option<&str>| -> ArrayRef { Arc::new(StringArray::from_iter(rows.iter().map(text))) };
    let batch = RecordBatch::try_from_iter([
        ("images", lists(|row| &row.images)),
        ("question", texts(|row| Some(&row.question))),
        ("options", lists(|row| &row.options)),
        ("answer", texts(|row| Some(LETTERS[row.right]))),
        ("category", texts(|row| row.category.as_deref())),
    ])
    .unwrap();
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn forms(rows: &[Meant]) -> Vec<(&'static str, Vec<u8>)> {
    let object = |row: &Meant| json!({"images": row.images, "question": row.question, "choices": row.options, "answer": LETTERS[row.right], "category": row.category});
    let objects: Vec<Value> = rows.iter().map(object).collect();
    let names: Vec<&String> = objects[0].as_object().unwrap().keys().collect();
    let lines: String = objects.iter().map(|row| format!("{row}\n")).collect();
    let numbered =
        |items: Vec<Value>| items.into_iter().enumerate().map(|(row, item)| (row.to_string(), item)).collect::<Value>();
    let column = |name: &String| objects.iter().map(|row| row[name].clone()).collect::<Vec<_>>();
    let values: Vec<Vec<&Value>> = objects.iter().map(|row| row.as_object().unwrap().values().collect()).collect();
    let printed = with_lists(rows, python_list, "NA");
    let json_lists = with_lists(rows, |items| json!(items).to_string(), "");
    let wide = format!("\u{FEFF}{}", String::from_utf8(separated(&printed, b'\t')).unwrap());
    let document = |value: Value| format!("{value:#}").into_bytes();
    vec![
        ("python.csv", separated(&printed, b',')),
        ("semicolons.csv", separated(&json_lists, b';')),
        ("utf-16.tsv", wide.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("packed.csv.gz", gzipped(&separated(&printed, b','))),
        ("vlmevalkit.tsv", separated(&as_vlmevalkit(rows), b'\t')),
        ("book.xlsx", workbook(&printed)),
        ("brotli.parquet", brotli_parquet(&json_lists)),
        ("data-00000-of-00001.arrow", arrow_stream(rows)),
        ("lines.jsonl", lines.replace(":null", ":NaN").into()),
        ("packed.jsonl.gz", gzipped(lines.as_bytes())),
        ("metadata.jsonl", lines.replace("{\"images\":", "{\"file_names\":").into()),
        ("indented.json", objects.iter().cloned().flat_map(document).collect()),
        ("array.json", document(json!(objects))),
        ("wrapped.json", document(json!({"version": 1, "data": objects}))),
        ("columns.json", document(names.iter().map(|&name| (name, numbered(column(name)))).collect())),
        ("lists.json", document(names.iter().map(|&name| (name, column(name))).collect())),
        ("index.json", document(numbered(objects.clone()))),
        ("split.json", document(json!({"columns": names, "data": values}))),
    ]
}

#[track_caller]
fn assert_reads_as(path: &Path, rows: &[Meant]) {
    let read: Vec<Row> = open_data(path).unwrap().rows().map(Result::unwrap).collect();
    assert_eq!(read.len(), rows.len(), "{path:?}");
    for (row, meant) in read.into_iter().zip(rows) {
        let case = row.case.unwrap_or_else(|cause| panic!("{path:?}: {cause}"));
        let pictures: Vec<Picture> = meant.images.iter().map(|image| Picture::open(image.as_ref()).unwrap()).collect();
        assert_eq!(case.pictures().unwrap(), pictures, "{path:?}");
        let Case::Question(question) = case else { panic!("{path:?} has pairs") };
        let answer = Answer::Letter { right: vec![meant.right], count: meant.options.len() };
        assert_eq!(
            (&question.text, &question.options, question.answer, &row.category, row.doubts),
            (&meant.question, &meant.options, answer, &meant.category, Vec::new()),
            "{path:?}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_table_reads_the_same_in_every_form(rows in prop::collection::vec(meant(), 1..5)) {
        for (name, content) in forms(&rows) {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join(name), content).unwrap();
            assert_reads_as(folder.path(), &rows);
        }
    }
}

/// tools/fixtures/tables.py wrote them.
#[test]
fn what_pandas_and_datasets_write_reads_as_it_was_meant() {
    let images = ["a", "b"].map(|name| case(&format!("tables/{name}.png")));
    let row = |images: &[String], question: &str, options: &[&str], right, category: Option<&str>| Meant {
        images: images.into(),
        question: question.into(),
        options: options.iter().map(|option| option.to_string()).collect(),
        right,
        category: category.map(String::from),
    };
    let rows = [
        row(&images, "Is the \"café\" in {2}?", &["it's", "a\tb", "猫"], 2, Some("Places")),
        row(&images[1..], "Which\nnumber?", &["1.5", "a|b"], 0, None),
    ];
    let files: Vec<_> = root("tests/fixtures/tables").read_dir().unwrap().flatten().collect();
    assert_eq!(files.len(), 13);
    files.iter().for_each(|file| assert_reads_as(&file.path(), &rows));
}
