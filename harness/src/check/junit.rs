//! A check as JUnit XML: a suite for each queue and a case for each rule.

use std::io::{self, Write};

use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use stress_impls::adapter::Rule;

use super::{Checked, Verdict};

pub(crate) fn write(to: impl Write, rules: &[Rule], all: &[Checked<'_>]) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(to, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = xml.create_element("testsuites").with_attribute(("name", "stress check"));
    suites
        .write_inner_content(|xml| all.iter().try_for_each(|checked| suite(xml, rules, checked)))?;
    writeln!(xml.get_mut())
}

/// `text` without the characters that XML cannot hold, even escaped.
fn allowed(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// The element inside a case, if it has one.
fn element(verdict: &Verdict<'_>) -> Option<&'static str> {
    match verdict {
        Verdict::Pass => None,
        Verdict::Fail(_) => Some("failure"),
        Verdict::Emulation(_) | Verdict::Unchecked => Some("error"),
        Verdict::Exempt(_) | Verdict::Lacks(_) => Some("skipped"),
    }
}

fn suite(xml: &mut Writer<impl Write>, rules: &[Rule], checked: &Checked<'_>) -> io::Result<()> {
    let counts = rules.iter().filter_map(|rule| element(&checked.verdict(*rule))).counts();
    let count = |element| counts.get(element).unwrap_or(&0).to_string();
    let attributes = [
        ("name", allowed(&checked.label)),
        ("tests", rules.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
        ("time", format!("{:.3}", checked.took.as_secs_f64())),
    ];
    xml.create_element("testsuite")
        .with_attributes(attributes.iter().map(|(key, value)| (*key, value.as_str())))
        .write_inner_content(|xml| rules.iter().try_for_each(|rule| case(xml, *rule, checked)))
        .map(drop)
}

fn case(xml: &mut Writer<impl Write>, rule: Rule, checked: &Checked<'_>) -> io::Result<()> {
    let (verdict, label) = (checked.verdict(rule), allowed(&checked.label));
    let names = [("classname", label.as_str()), ("name", rule.name())];
    let case = xml.create_element("testcase").with_attributes(names);
    let Some(element) = element(&verdict) else { return case.write_empty().map(drop) };
    let (message, details) = match &verdict {
        Verdict::Fail(finding) | Verdict::Emulation(finding) => {
            (finding.replay.message.clone(), finding.to_text(&checked.label))
        }
        _ => (verdict.reason().unwrap_or_default(), checked.trouble.clone().unwrap_or_default()),
    };
    case.write_inner_content(|xml| {
        let inner = xml.create_element(element).with_attribute(("message", &*allowed(&message)));
        inner.write_text_content(BytesText::new(&allowed(&details))).map(drop)
    })
    .map(drop)
}
