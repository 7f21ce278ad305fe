//! `phpinfo`, and which ini files were read.

use std::fmt::Write;

use hathi_bytecode::Scope;
use hathi_vm::prelude::*;

const INFO_GENERAL: i64 = 1;
const INFO_CREDITS: i64 = 2;
const INFO_CONFIGURATION: i64 = 4;
const INFO_MODULES: i64 = 8;
const INFO_ENVIRONMENT: i64 = 16;
const INFO_VARIABLES: i64 = 32;
const INFO_LICENSE: i64 = 64;
const INFO_ALL: i64 = 0xffff_ffff;

/// Filled in by whoever configures the VM.
#[derive(Default, Clone)]
pub struct IniFiles {
    pub loaded: Option<Str>,
    pub scan_path: Option<Str>,
    pub scanned: Vec<Str>,
}

impl IniFiles {
    /// What was loaded, where more was looked for, and what was found there.
    pub fn summary(&self) -> [String; 3] {
        [self.loaded.clone(), self.scan_path.clone(), self.scanned_list()]
            .map(|text| text.map_or("(none)".into(), |text| text.to_string()))
    }

    fn scanned_list(&self) -> Option<Str> {
        (!self.scanned.is_empty()).then(|| Str::new(&self.scanned.join(&b",\n"[..])))
    }
}

#[php_function(or_false)]
fn php_ini_loaded_file(vm: &mut Vm) -> Option<Str> {
    vm.state::<IniFiles>().loaded.clone()
}

#[php_function(or_false)]
fn php_ini_scanned_files(vm: &mut Vm) -> Option<Vec<u8>> {
    vm.state::<IniFiles>().scanned_list().map(|list| [&list, &b"\n"[..]].concat())
}

/// Each extension's name once, in alphabetical order.
pub fn extension_names(vm: &Vm) -> Vec<&'static str> {
    let mut names: Vec<_> = vm.extensions.iter().map(|extension| extension.name).collect();
    names.sort_by_key(|name| name.to_lowercase());
    names.dedup();
    names
}

/// An extension's section of `phpinfo`.
pub fn extension_info(vm: &Vm, name: &str) -> String {
    let shown = |value: Option<Str>| {
        value.filter(|value| !value.is_empty()).map_or("no value".into(), |value| value.to_string())
    };
    let settings =
        vm.extensions.iter().filter(|extension| extension.name == name).flat_map(|extension| extension.settings());
    let mut settings: Vec<_> = settings.collect();
    settings.sort_by_key(|setting| setting.name);
    let lines: Vec<_> = settings
        .iter()
        .map(|setting| {
            format!(
                "{} => {} => {}\n",
                setting.name,
                shown(vm.ini(setting.name)),
                shown(vm.startup_ini(setting.name.as_bytes()))
            )
        })
        .collect();
    let heading = if lines.is_empty() { "" } else { "\nDirective => Local Value => Master Value\n" };
    format!("\n{name}\n\n{name} support => enabled\n{heading}{}", lines.concat())
}

fn variables(vm: &mut Vm, array: &str, label: impl Fn(Str) -> String) -> String {
    let entries =
        vm.variable(Scope::Global, &Str::new(array.as_bytes())).and_then(Value::into_array).unwrap_or_default();
    entries
        .iter()
        .filter_map(|(key, value)| Some(format!("{} => {}\n", label(key.into_str()), value.as_str()?)))
        .collect()
}

#[php_function(returns = "true")]
fn phpinfo(vm: &mut Vm, #[default(INFO_ALL)] flags: i64) -> Result<bool> {
    let mut text = String::from("phpinfo()\n");
    if flags & INFO_GENERAL != 0 {
        let version =
            vm.find_constant(b"PHP_VERSION")?.and_then(|version| version.value.as_str().cloned()).unwrap_or_default();
        let [loaded, scan_path, scanned] = vm.state::<IniFiles>().summary();
        let _ = write!(
            text,
            "PHP Version => {version}\n\nHathi Version => {}\nServer API => Command Line Interface\n\
             Loaded Configuration File => {loaded}\nScan this dir for additional .ini files => {scan_path}\n\
             Additional .ini files parsed => {scanned}\nPHP Integer Size => 64 bits\nThread Safety => disabled\n",
            env!("CARGO_PKG_VERSION"),
        );
    }
    if flags & INFO_CONFIGURATION != 0 {
        text += "\nConfiguration\n";
    }
    for name in extension_names(vm) {
        if flags & INFO_MODULES != 0 || name == "Core" && flags & INFO_CONFIGURATION != 0 {
            text += &extension_info(vm, name);
        }
    }
    if flags & INFO_ENVIRONMENT != 0 {
        text += &format!("\nEnvironment\n\nVariable => Value\n{}", variables(vm, "_ENV", |name| name.to_string()));
    }
    if flags & INFO_VARIABLES != 0 {
        text += &format!(
            "\nPHP Variables\n\nVariable => Value\n{}",
            variables(vm, "_SERVER", |name| format!("$_SERVER['{name}']"))
        );
    }
    if flags & INFO_LICENSE != 0 {
        text += &format!("\nLicense\n{}\n", env!("CARGO_PKG_LICENSE"));
    }
    vm.echo(&hathi_heap::message_bytes(&text)).map(|()| true)
}

php_exports! {
    functions: phpinfo, php_ini_loaded_file, php_ini_scanned_files;
    constants:
        INFO_GENERAL, INFO_CREDITS, INFO_CONFIGURATION, INFO_MODULES, INFO_ENVIRONMENT, INFO_VARIABLES, INFO_LICENSE, INFO_ALL;
}
