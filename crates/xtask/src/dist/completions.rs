//! Completions for Bash, zsh and fish. Each picks a context by the first words, and falls back on file names.

use super::help::{Context, Entry, Help};

fn names<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<&'static str> {
    entries.into_iter().map(Entry::name).collect()
}

/// A quoted word, for any of the three shells.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A pattern for the finished words after the command's name, each followed by a space.
fn pattern(context: &Context) -> String {
    format!("'{}'*", context.words.iter().map(|word| format!("{word} ")).collect::<String>())
}

pub fn bash(help: &Help) -> String {
    let case = |context: &Context| {
        let textual = context.options.iter().filter(|option| option.value().is_some() && !option.takes_path());
        let [options, textual, commands] =
            [names(&context.options), names(textual), names(&context.subcommands)].map(|list| list.join(" "));
        let (pattern, depth) = (pattern(context), context.words.len() + 1);
        format!("    {pattern}) options='{options}' textual='{textual}' commands='{commands}' depth={depth} ;;\n")
    };
    let cases: String = help.contexts().iter().map(case).collect();
    format!(
        r#"_hathi() {{
  local word=$2 previous=$3 options textual commands depth
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
{cases}  esac
  COMPREPLY=()
  if [[ " $textual " == *" $previous "* ]]; then
    return
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
  else
    mapfile -t COMPREPLY < <(((COMP_CWORD == depth)) && compgen -W "$commands" -- "$word"; compgen -f -- "$word")
  fi
}}
complete -o filenames -F _hathi hathi
"#
    )
}

pub fn zsh(help: &Help) -> String {
    let option = |option: &Entry| {
        let action = if option.takes_path() { "_files" } else { " " };
        let value = option.value().map(|value| format!(":{}:{action}", value.replace(':', r"\:"))).unwrap_or_default();
        quoted(&format!("*{}[{}]{value}", option.name(), option.description))
    };
    let case = |context: &Context| {
        let commands: Vec<_> =
            context.subcommands.iter().map(|it| quoted(&format!("{}:{}", it.name(), it.description))).collect();
        let options: String = context.options.iter().map(|it| format!("\n        {}", option(it))).collect();
        let (pattern, depth, commands) = (pattern(context), context.words.len(), commands.join(" "));
        format!("    {pattern})\n      depth={depth} subcommands=({commands})\n      flags=({options})\n      ;;\n")
    };
    let cases: String = help.contexts().iter().map(case).collect();
    format!(
        r#"#compdef hathi

local depth subcommands flags
case "${{words[2,CURRENT-1]}} " in
{cases}esac
shift $depth words
(( CURRENT -= depth ))
(( CURRENT == 2 )) && _describe command subcommands
_arguments -S $flags '*:file:_files'
"#
    )
}

pub fn fish(help: &Help) -> String {
    let (contexts, mut lines) = (help.contexts(), String::new());
    for context in &contexts {
        let words = context.words.join(" ");
        for command in &context.subcommands {
            let (name, description) = (command.name(), quoted(command.description));
            lines += &format!("complete -c hathi -n '__hathi_after \"{words}\"' -a {name} -d {description}\n");
        }
        for option in &context.options {
            let name = option.name().trim_start_matches('-');
            let kind = if name.len() == 1 { "-s" } else { "-l" };
            let value = option.value().map_or("", |_| if option.takes_path() { " -r" } else { " -x" });
            let description = quoted(option.description);
            lines += &format!("complete -c hathi -n '__hathi_in \"{words}\"' {kind} {name}{value} -d {description}\n");
        }
    }
    let known: Vec<_> = contexts.iter().map(|context| context.words.join(" ")).collect();
    format!(
        r#"function __hathi_after -a wanted
    set -l words (commandline -opc)
    test "$words[2..]" = "$wanted"
end

function __hathi_in -a wanted
    set -l words (commandline -opc)
    set -l found (string match -r -- '^(?:{})(?= |$)' "$words[2..]")
    test "$found" = "$wanted"
end

{lines}"#,
        known.join("|")
    )
}

#[test]
fn bash_completes_each_level() {
    let (script, directory) = (bash(&Help::of_command()), tempfile::tempdir().unwrap());
    std::fs::write(directory.path().join("he re.php"), "").unwrap();
    for (line, expected) in [
        ("he", "heap,he re.php"),
        ("--prof", "--profile-heap,--profile-cpu"),
        ("-r he", ""),
        ("-f he", "he re.php"),
        ("heap s", "summary,snapshot"),
        ("heap why Job --", "--top,--json"),
        ("stacks -", "--pid,--wait"),
    ] {
        let ask = format!(
            r#"{script}
            COMP_WORDS=(hathi {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _hathi hathi "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; IFS=,; printf %s "${{COMPREPLY[*]}}""#
        );
        let offered = super::output(std::process::Command::new("bash").args(["-c", &ask]).current_dir(&directory));
        assert_eq!(offered.unwrap(), expected, "{line}");
    }
}
