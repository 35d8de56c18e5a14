//! Writes a validation as JUnit XML: one test case for each file.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::outcome::{Checked, Outcome};

pub fn write(out: &mut impl Write, outcome: &Outcome) -> io::Result<()> {
    let failed = outcome.files.iter().filter(|file| !file.passed).count();
    let (tests, failures) = (outcome.files.len().to_string(), failed.to_string());
    let totals = [("name", "bvhcook validate"), ("tests", &tests), ("failures", &failures), ("errors", "0")];
    let mut xml = Writer::new_with_indent(&mut *out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        suite.write_inner_content(|xml| outcome.files.iter().try_for_each(|file| write_case(xml, file))).map(drop)
    })?;
    writeln!(out)
}

fn write_case(xml: &mut Writer<impl Write>, file: &Checked) -> io::Result<()> {
    let name = printable(&file.file);
    let case = xml.create_element("testcase").with_attributes([("classname", "bvhcook.validate"), ("name", &name)]);
    let Some(first) = file.report.findings.first() else { return case.write_empty().map(drop) };
    let mut text = Vec::new();
    file.write_findings(&mut text)?;
    let text = printable(&String::from_utf8_lossy(&text));
    let write_findings = |xml: &mut Writer<_>| {
        let element = match file.passed {
            true => xml.create_element("system-out"),
            false => xml
                .create_element("failure")
                .with_attributes([("type", first.code.name()), ("message", &file.verdict())]),
        };
        element.write_text_content(BytesText::new(&text)).map(drop)
    };
    case.write_inner_content(write_findings).map(drop)
}

/// XML 1.0 has no way to write most control characters, not even as references.
fn printable(text: &str) -> String {
    let is_allowed = |c: char| c == '\n' || !(c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'));
    text.chars().map(|c| if is_allowed(c) { c.into() } else { c.escape_unicode().to_string() }).collect()
}
