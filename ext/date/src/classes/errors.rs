//! What the date classes throw.

use hathi_vm::prelude::*;

#[php_class(extends = "Error", strict_properties)]
struct DateError;

#[php_class(extends = "DateError", strict_properties)]
struct DateObjectError;

#[php_class(extends = "DateError", strict_properties)]
struct DateRangeError;

#[php_class(extends = "Exception", strict_properties)]
struct DateException;

#[php_class(extends = "DateException", strict_properties)]
struct DateInvalidTimeZoneException;

#[php_class(extends = "DateException", strict_properties)]
struct DateInvalidOperationException;

#[php_class(extends = "DateException", strict_properties)]
struct DateMalformedStringException;

#[php_class(extends = "DateException", strict_properties)]
struct DateMalformedIntervalStringException;

php_exports! {
    classes: DateError, DateObjectError, DateRangeError, DateException, DateInvalidTimeZoneException,
        DateInvalidOperationException, DateMalformedStringException, DateMalformedIntervalStringException;
}
