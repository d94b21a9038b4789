//! A table gives the same result however it was saved.

use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::file::writer::SerializedFileWriter;

use crate::fixtures::{COHORT, QUICK, joined, with_table};
use crate::support::Scratch;

fn predictions(name: &str, content: &[u8], flags: &str) -> String {
    let scratch = Scratch::new();
    scratch.write(name, content);
    scratch.study(&format!("{name} {QUICK} {flags}"));
    scratch.text("o/predictions.csv").to_lowercase()
}

fn workbook() -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "See the next sheet").unwrap();
    let sheet = workbook.add_worksheet().set_name("Data").unwrap();
    for (cells, row) in COHORT.cells().iter().zip(2..) {
        for (cell, column) in cells.iter().zip(1..) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    workbook.save_to_buffer().unwrap()
}

fn parquet() -> Vec<u8> {
    let cells = COHORT.cells();
    let field = |name: &String| {
        if name.starts_with('m') {
            format!("required double {name};")
        } else {
            format!("required binary {name} (UTF8);")
        }
    };
    let schema = format!("message table {{ {} }}", cells[0].iter().map(field).collect::<String>());
    let schema = Arc::new(parquet::schema::parser::parse_message_type(&schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for place in 0..cells[0].len() {
        let (mut column, texts) = (
            group.next_column().unwrap().unwrap(),
            cells[1..].iter().map(|row| row[place].as_str()),
        );
        if place < 2 {
            column
                .typed::<ByteArrayType>()
                .write_batch(&texts.map(ByteArray::from).collect::<Vec<_>>(), None, None)
                .unwrap();
        } else {
            column
                .typed::<DoubleType>()
                .write_batch(&texts.map(|t| t.parse().unwrap()).collect::<Vec<_>>(), None, None)
                .unwrap();
        }
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn every_way_of_saving_gives_the_same_predictions() {
    let (plain, cells) = (COHORT.csv(), COHORT.cells());
    let utf16: Vec<u8> = format!("\u{feff}{}", joined(&cells, "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let reversed: Vec<Vec<String>> =
        cells.iter().map(|row| row.iter().rev().cloned().collect()).collect();
    let variants: [(&str, Vec<u8>); 12] = [
        ("units.csv", plain.replace('\n', " Hz\n").replacen(" Hz", "", 1).into()),
        ("reversed.csv", joined(&reversed, ",").into()),
        (
            "full-width.csv",
            plain.replace("S01,PD", "S01,ＰＤ").replacen("S01,ＰＤ", "S01,PD", 1).into(),
        ),
        ("semicolons.csv", joined(&cells, ";").replace('.', ",").into()),
        ("excel.csv", format!("\u{feff}{}", plain.replace('\n', "\r\n")).into()),
        ("unicode.txt", utf16),
        ("latin.csv", [b"\xc9tude de la voix, \xe9t\xe9\n", plain.as_bytes()].concat()),
        (
            "title.csv",
            format!(
                "Voice study,,,,,,,\n,,Measures,,,,,\n\n{}",
                plain.replace('\n', "\n,,,,,,,\n")
            )
            .into(),
        ),
        ("spaces.csv", joined(&cells, " , ").into()),
        ("capitals.csv", plain.to_uppercase().into()),
        ("mixed-case.csv", plain.replacen(",PD", ",pd", 7).into()),
        ("t.parquet", parquet()),
    ];
    let expected = predictions("t.csv", plain.as_bytes(), "");
    for (name, content) in variants {
        assert!(predictions(name, &content, "") == expected, "{name}");
    }
    assert!(predictions("t.xlsx", &workbook(), "--sheet data") == expected);
}

#[test]
fn a_workbooks_sheet_is_announced_and_can_be_named() {
    let scratch = Scratch::new();
    scratch.write("t.xlsx", workbook());
    scratch
        .run("study t.xlsx --out o")
        .expect(1, &["Reading sheet \"Notes\"", "--sheet", "no rows of data"]);
    scratch.run("study t.xlsx --out o --sheet Third").expect(1, &["\"Notes\" and \"Data\""]);
}

#[test]
fn a_typo_in_a_measure_is_named_by_its_row_with_any_line_ending() {
    let table = COHORT.with(&[("m2", &|s, take| {
        if (s, take) == (4, 0) { "1.2O".into() } else { format!("0.{s}") }
    })]);
    for ending in ["\n", "\r\n"] {
        with_table(table.replace('\n', ending))
            .run("study t.csv --out o")
            .expect(1, &["t.csv, row 14", "\"1.2O\" in column \"m2\""]);
    }
}

#[test]
fn what_is_no_table_gets_a_message() {
    let scratch = with_table(COHORT.csv().replacen("S04,", "S04,stray,", 1));
    scratch.run("study t.csv --out o").expect(1, &["t.csv, row 14", "9 cells"]);
    scratch.run("study absent.csv --out o").expect(1, &["absent.csv", "cannot read"]);
    for (name, content) in [
        ("empty.csv", &b""[..]),
        ("header.csv", b"subject,label\n"),
        ("zeros.csv", &[0; 99]),
        ("t.xlsx", b"PK"),
        ("t.parquet", b"PAR1"),
    ] {
        scratch.write(name, content);
        scratch.run(&format!("study {name} --out o")).expect(1, &[name]);
    }
}

#[test]
fn slips_make_no_class_task_or_person_of_their_own() {
    let study = |table: String, flags: &str| {
        with_table(table).run(&format!("study t.csv -o o {QUICK} {flags}"))
    };
    for slip in ["contorl", "Controls", "control.", "HC", "Parkinson's"] {
        let label =
            |subject: usize, _| if subject < 5 { slip } else { ["control", "PD"][subject % 2] };
        study(COHORT.with(&[("label", &label)]), "")
            .expect(1, &["row 2", slip, "write them alike"]);
        study(COHORT.with(&[("label", &label)]), "--label-kind classes").expect(0, &[]);
    }
    let task = |subject: usize, _| if subject == 7 { "vowl" } else { "vowel" };
    study(COHORT.with(&[("task", &task)]), "").expect(1, &["row 23", "vowl"]);
    let id = |subject: usize, take: usize| {
        if (subject, take) == (7, 2) { "7".into() } else { format!("{subject:03}") }
    };
    study(COHORT.with(&[("subject", &id)]), "").expect(1, &["\"007\" and \"7\"", "leading zeros"]);
}
