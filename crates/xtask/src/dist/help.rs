//! The command's help, read as a description of its command line.
//!
//! A help text is paragraphs: the forms of the command, tables whose rows are indented and have their columns two spaces
//! apart, and prose.

/// An option or a subcommand.
#[derive(Clone, Copy)]
pub struct Entry {
    /// As the help shows it, such as `-c <path>`.
    pub term: &'static str,
    pub description: &'static str,
}

impl Entry {
    pub fn name(&self) -> &'static str {
        self.term.split([' ', '[']).next().unwrap_or_default()
    }

    pub fn is_option(&self) -> bool {
        self.term.starts_with('-')
    }

    /// What the next word is, if the entry takes one.
    pub fn value(&self) -> Option<&'static str> {
        self.term.split_once(' ').map(|(_, value)| value)
    }

    pub fn takes_path(&self) -> bool {
        self.value().is_some_and(|value| ["<file>", "<path>", "<root>"].contains(&value))
    }
}

#[derive(Default)]
pub struct Page {
    pub forms: Vec<&'static str>,
    pub entries: Vec<Entry>,
    pub prose: Vec<&'static str>,
}

impl Page {
    fn parse(text: &'static str) -> Page {
        let (forms, rest) = text.split_once("\n\n").unwrap_or((text, ""));
        let forms = forms.lines().map(|line| line.trim_start_matches("Usage:").trim()).collect();
        let mut page = Page { forms, ..Page::default() };
        for line in rest.lines().filter(|line| !line.is_empty()) {
            match line.strip_prefix("  ").and_then(|row| row.split_once("  ")) {
                Some((term, description)) => page.entries.push(Entry { term, description: description.trim() }),
                None => page.prose.push(line),
            }
        }
        page
    }
}

/// What may follow some subcommands.
pub struct Context {
    /// None for the command itself.
    pub words: Vec<&'static str>,
    pub options: Vec<Entry>,
    pub subcommands: Vec<Entry>,
}

pub struct Help {
    pub command: Page,
    pub tools: Page,
}

impl Help {
    pub fn of_command() -> Help {
        Help {
            command: Page::parse(include_str!("../../../hathi/src/help.txt")),
            tools: Page::parse(include_str!("../../../hathi/src/tools/help.txt")),
        }
    }

    /// Each place in the tree of subcommands, the deepest first and the command itself last.
    pub fn contexts(&self) -> Vec<Context> {
        let (options, subcommands) = self.command.entries.iter().partition(|entry| entry.is_option());
        let root = Context { words: Vec::new(), options, subcommands };
        let mut contexts: Vec<Context> = Vec::new();
        for form in self.tools.forms.iter().chain(&self.command.forms).filter(|form| !form.contains('|')) {
            let words: Vec<_> =
                form.split(' ').skip(1).take_while(|word| word.starts_with(char::is_alphabetic)).collect();
            let is_named =
                |entry: &&Entry| entry.is_option() && form.split([' ', '[', ']']).any(|word| word == entry.name());
            let options = self.tools.entries.iter().filter(is_named).copied().collect();
            contexts.extend((!words.is_empty()).then_some(Context { words, options, subcommands: Vec::new() }));
        }
        for group in &root.subcommands {
            let is_member = |entry: &&Entry| contexts.iter().any(|it| it.words == [group.name(), entry.name()]);
            let subcommands: Vec<_> = self.tools.entries.iter().filter(is_member).copied().collect();
            if !subcommands.is_empty() {
                contexts.push(Context { words: vec![group.name()], options: Vec::new(), subcommands });
            }
        }
        contexts.push(root);
        contexts
    }
}

#[test]
fn every_row_of_the_help_has_its_place() {
    let help = Help::of_command();
    let contexts = help.contexts();
    for Page { entries, prose, .. } in [&help.command, &help.tools] {
        assert!(prose.iter().all(|line| !line.starts_with(' ')), "a row needs two spaces between its columns");
        for entry in entries {
            let mut placed = contexts.iter().flat_map(|context| context.options.iter().chain(&context.subcommands));
            assert!(placed.any(|other| other.term == entry.term), "no form has {}", entry.term);
        }
    }
}
