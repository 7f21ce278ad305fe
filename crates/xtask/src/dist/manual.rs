//! The manual page.

use super::VERSION;
use super::help::{Help, Page};

/// A line of text as roff, with its `<placeholders>` in italics.
fn roff(text: &str) -> String {
    let text = text.replace('\\', "\\e").replace('-', "\\-").replace('`', "");
    format!("{}\n", text.replace('<', "\\fI").replace("\\fI?", "<?").replace('>', "\\fR"))
}

fn synopsis(page: &Page) -> String {
    page.forms.iter().map(|form| roff(form)).collect::<Vec<_>>().join(".br\n")
}

fn table(page: &Page, of_options: bool) -> String {
    let entries = page.entries.iter().filter(|entry| entry.is_option() == of_options);
    entries.map(|entry| format!(".TP\n\\fB{}\\fR{}", roff(entry.term), roff(entry.description))).collect()
}

pub fn page(Help { command, tools }: &Help) -> String {
    let prose = command.prose.iter().map(|line| roff(line)).collect::<Vec<_>>().join(".PP\n");
    let sections = [
        ("NAME", roff("hathi - a PHP runtime for programs that live long and hold a lot")),
        ("SYNOPSIS", synopsis(command)),
        ("DESCRIPTION", prose),
        ("OPTIONS", table(command, true)),
        ("COMMANDS", table(command, false)),
        ("LOOKING AT MEMORY", synopsis(tools) + &table(tools, false) + &table(tools, true)),
        ("SEE ALSO", roff("The pages in <share/doc/hathi>, under the prefix where Hathi is installed.")),
    ];
    let body: String = sections.iter().map(|(title, text)| format!(".SH {title}\n{text}")).collect();
    format!(".TH HATHI 1 \"\" \"Hathi {VERSION}\"\n{body}")
}

#[test]
fn an_option_is_a_tagged_paragraph() {
    let expected = ".TP\n\\fB\\-r \\fIcode\\fR\n\\fRRun \\fIcode\\fR, written without <?php\n";
    assert!(page(&Help::of_command()).contains(expected));
}
