//! What attributes can be applied to.

use std::fmt;

bitflags::bitflags! {
    /// With the values of `Attribute::TARGET_*`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AttributeTargets: u8 {
        const CLASS = 1;
        const FUNCTION = 2;
        const METHOD = 4;
        const PROPERTY = 8;
        const CLASS_CONSTANT = 16;
        const PARAMETER = 32;
        const CONSTANT = 64;
    }
}

impl AttributeTargets {
    /// A built-in attribute's own spelling and its targets. None of them can be repeated.
    pub fn of_builtin(name: &[u8]) -> Option<(&'static str, Self)> {
        let builtins = [
            ("Attribute", Self::CLASS),
            ("AllowDynamicProperties", Self::CLASS),
            ("DelayedTargetValidation", Self::all()),
            ("Deprecated", Self::all() - Self::PROPERTY - Self::PARAMETER),
            ("NoDiscard", Self::FUNCTION | Self::METHOD),
            ("Override", Self::METHOD | Self::PROPERTY),
            ("ReturnTypeWillChange", Self::METHOD),
            ("SensitiveParameter", Self::PARAMETER),
        ];
        builtins.into_iter().find(|(builtin, _)| name.eq_ignore_ascii_case(builtin.as_bytes()))
    }
}

/// As in messages: "class, class constant".
impl fmt::Display for AttributeTargets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter_names().map(|(name, _)| name.to_lowercase().replace('_', " ")).collect();
        f.write_str(&names.join(", "))
    }
}
