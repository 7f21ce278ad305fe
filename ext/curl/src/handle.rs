//! The class `CurlHandle`: an easy handle, and the values that its options hold.

use std::rc::Rc;

use hathi_vm::classes::HeldCallable;
use hathi_vm::prelude::*;

use crate::easy::Easy;
use crate::options;

/// Where bytes go to, or come from.
#[derive(Default, Trace)]
pub(crate) struct Channel {
    pub callback: HeldCallable,
    pub stream: Slot,
    /// Whether the callback was set later than the stream.
    pub prefers_callback: bool,
}

impl Channel {
    pub fn active_callback(&self) -> Option<Callable> {
        self.callback.get().filter(|_| self.prefers_callback)
    }
}

fn copy_of(callback: &HeldCallable) -> HeldCallable {
    callback.get().map(HeldCallable::from).unwrap_or_default()
}

impl Clone for Channel {
    fn clone(&self) -> Channel {
        Channel {
            callback: copy_of(&self.callback),
            stream: Slot::new(self.stream.get()),
            prefers_callback: self.prefers_callback,
        }
    }
}

#[derive(Default, Trace)]
#[trace(finalizer = has_cookie_jar)]
pub(crate) struct CurlHandle {
    #[trace(skip)]
    pub easy: Option<Rc<Easy>>,
    pub settings: Settings,
    pub content: StrBuf,
    pub sent_header: Option<Str>,
}

/// What `curl_reset` forgets.
#[derive(Default, Clone, Trace)]
pub(crate) struct Settings {
    pub body: Channel,
    pub header: Channel,
    pub upload: Channel,
    pub debug: Channel,
    pub progress: Channel,
    pub before_request: Channel,
    /// The value of `CURLOPT_PRIVATE`, if there is one, as its only element.
    pub private: Array,
    pub returns_content: bool,
    pub keeps_sent_header: bool,
    pub has_cookie_jar: bool,
}

pub(crate) fn easy_of(handle: &Object) -> Result<Rc<Easy>> {
    handle.state::<CurlHandle>().easy.clone().ok_or_else(|| Error::error("The CurlHandle has not been initialized"))
}

pub(crate) fn make<T: Trace + Default + 'static>(vm: &mut Vm, class: &'static str, state: T) -> Result<Object> {
    let class = vm.builtin_class(class);
    Ok(Object::with_state(vm.initialize_class(class)?, state))
}

impl CurlHandle {
    fn has_cookie_jar(&self) -> bool {
        self.settings.has_cookie_jar
    }

    pub fn create(vm: &mut Vm) -> Result<Object> {
        let handle = make(vm, "CurlHandle", CurlHandle::default())?;
        let easy = Easy::new(&handle)?;
        options::set_defaults(vm, &easy)?;
        handle.state_mut::<CurlHandle>().easy = Some(easy);
        Ok(handle)
    }

    pub fn copy(original: &Object, copy: &Object) -> Result<()> {
        let (easy, settings) =
            (Some(easy_of(original)?.duplicate(copy)?), original.state::<CurlHandle>().settings.clone());
        *copy.state_mut() = CurlHandle { easy, settings, ..CurlHandle::default() };
        Ok(())
    }

    /// Forgets the last transfer's results.
    pub fn begin_transfer(handle: &Object) -> Result<Rc<Easy>> {
        let easy = easy_of(handle).inspect(|easy| easy.forget_error())?;
        let mut state = handle.state_mut::<CurlHandle>();
        (state.content, state.sent_header) = Default::default();
        Ok(easy)
    }

    /// What has been received, if it is to be returned.
    pub fn content(handle: &Object) -> Option<Str> {
        let state = handle.state::<CurlHandle>();
        state.settings.returns_content.then(|| Str::new(&state.content))
    }
}

#[php_class(final, not_serializable, strict_properties)]
impl CurlHandle {
    #[php(hook)]
    fn refuses_new() -> String {
        "Cannot directly construct CurlHandle, use curl_init() instead".into()
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        CurlHandle::copy(original, copy)
    }

    #[php(hook)]
    fn compare(_: &mut Vm, left: &Object, right: &Object) -> Result<Option<std::cmp::Ordering>> {
        Ok(Some(left.id().cmp(&right.id())))
    }

    #[php(hook)]
    fn numeric_text(this: &Object) -> Str {
        Str::from_int(this.id().into())
    }

    /// The jar is written also for a handle that lives until the program ends.
    #[php(hook)]
    fn destroy(_: &mut Vm, this: &Object) -> Result<()> {
        easy_of(this).map(|easy| _ = easy.set_text(curl_sys::CURLOPT_COOKIELIST.into(), Some(c"FLUSH")))
    }
}

php_exports! { classes: CurlHandle; }
