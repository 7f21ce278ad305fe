//! The attributes that make the engine speak up: `#[\Deprecated]` and `#[\NoDiscard]`.

use hathi_bytecode::{Attribute, Dst, Op};
use hathi_heap::{Array, Key, Object, Str};

use crate::frame::{Frame, FrameFlags};
use crate::{ClassRef, Function, Level, Result, Vm};

/// The first attribute of this class.
pub(crate) fn find_attribute<'a>(attributes: &'a [Attribute], class: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.name.eq_ignore_ascii_case(class.as_bytes()))
}

impl Function {
    /// Whether calling it may have to warn.
    pub(crate) fn is_marked(&self) -> bool {
        self.is_deprecated() || self.must_be_used()
    }

    pub(crate) fn must_be_used(&self) -> bool {
        find_attribute(&self.decl.attributes, "NoDiscard").is_some()
    }

    pub fn is_deprecated(&self) -> bool {
        self.builtin.is_some_and(|def| def.deprecated.is_some())
            || find_attribute(&self.decl.attributes, "Deprecated").is_some()
    }

    fn is_method(&self) -> bool {
        self.scope.is_some() && !self.is_closure()
    }
}

impl Vm {
    /// Evaluates an attribute's arguments; named ones get string keys.
    pub fn attribute_arguments(&mut self, attribute: &Attribute, scope: Option<ClassRef>) -> Result<Array> {
        let mut arguments = Array::new();
        for (name, initializer) in &attribute.arguments {
            let value = self.evaluate(initializer, scope)?;
            arguments.set(name.clone().map_or(Key::Int(arguments.len() as i64), Key::Str), value);
        }
        Ok(arguments)
    }

    /// What a marker adds to its message: " since 1.0, use something else".
    fn marker_note(&mut self, attribute: &Attribute, scope: Option<ClassRef>) -> Result<String> {
        let class = self.require_class(&attribute.name)?;
        let arguments = self.attribute_arguments(attribute, scope)?;
        let marker: Object = self.construct_with(class, &arguments)?;
        let mut note = String::new();
        for (name, lead) in [("since", " since "), ("message", ", ")] {
            let text =
                class.properties.get(name.as_bytes()).and_then(|property| marker.get(property.slot()?).into_str());
            note.extend(text.filter(|text: &Str| !text.is_empty()).map(|text| format!("{lead}{text}")));
        }
        Ok(note)
    }

    /// Raises "`subject` is deprecated" if one of the attributes says so.
    pub(crate) fn report_deprecated(
        &mut self,
        attributes: &[Attribute],
        scope: Option<ClassRef>,
        subject: impl FnOnce() -> String,
    ) -> Result<()> {
        let Some(attribute) = find_attribute(attributes, "Deprecated") else { return Ok(()) };
        // The message may use the very constant that it is about.
        let address = std::ptr::from_ref(attribute).addr();
        if self.markers_in_progress.contains(&address) {
            return Ok(());
        }
        self.markers_in_progress.push(address);
        let note = self.marker_note(attribute, scope);
        self.markers_in_progress.retain(|&other| other != address);
        self.raise(Level::USER_DEPRECATED, format!("{} is deprecated{}", subject(), note?))
    }

    /// Warns about a call that is deprecated, or that throws away a result which it should not.
    #[cold]
    pub(super) fn report_markers(
        &mut self,
        function: &Function,
        magic_name: Option<Str>,
        flags: FrameFlags,
    ) -> Result<()> {
        let name = magic_name
            .zip(function.scope)
            .map_or_else(|| function.to_string(), |(name, class)| format!("{class}::{name}"));
        let subject = || format!("{} {name}()", if function.is_method() { "Method" } else { "Function" });
        match function.builtin.and_then(|def| def.deprecated) {
            Some(note) => self.raise(Level::DEPRECATED, format!("{} is deprecated{note}", subject()))?,
            None => self.report_deprecated(&function.decl.attributes, function.scope, subject)?,
        }
        let discards =
            |caller: &Frame| caller.is_user_code() && matches!(*caller.op(), Op::Call { dst: Dst::Discard, .. });
        let attribute = find_attribute(&function.decl.attributes, "NoDiscard");
        let Some(attribute) = attribute.filter(|_| !flags.contains(FrameFlags::ENTRY) && discards(self.stack.frame()))
        else {
            return Ok(());
        };
        let kind = if function.is_method() { "method" } else { "function" };
        let note = self.marker_note(attribute, function.scope)?;
        let advice = "should either be used or intentionally ignored by casting it as (void)";
        let level = if function.builtin.is_some() { Level::WARNING } else { Level::USER_WARNING };
        self.raise(level, format!("The return value of {kind} {name}() {advice}{note}"))
    }
}
