//! The class `Pdo\Mysql`.

use hathi_ext_pdo::Session;
use hathi_vm::prelude::*;

use crate::connection::MyConnection;

pub(crate) struct Mysql;

#[php_class(name = "Pdo\\Mysql", extends = "PDO", stateless, not_serializable, strict_properties)]
impl Mysql {
    pub const ATTR_USE_BUFFERED_QUERY: i64 = 1000;
    pub const ATTR_LOCAL_INFILE: i64 = 1001;
    pub const ATTR_INIT_COMMAND: i64 = 1002;
    pub const ATTR_COMPRESS: i64 = 1003;
    pub const ATTR_DIRECT_QUERY: i64 = 1004;
    pub const ATTR_FOUND_ROWS: i64 = 1005;
    pub const ATTR_IGNORE_SPACE: i64 = 1006;
    pub const ATTR_SSL_KEY: i64 = 1007;
    pub const ATTR_SSL_CERT: i64 = 1008;
    pub const ATTR_SSL_CA: i64 = 1009;
    pub const ATTR_SSL_CAPATH: i64 = 1010;
    pub const ATTR_SSL_CIPHER: i64 = 1011;
    pub const ATTR_SERVER_PUBLIC_KEY: i64 = 1012;
    pub const ATTR_MULTI_STATEMENTS: i64 = 1013;
    pub const ATTR_SSL_VERIFY_SERVER_CERT: i64 = 1014;
    pub const ATTR_LOCAL_INFILE_DIRECTORY: i64 = 1015;

    fn get_warning_count(vm: &mut Vm, this: &Object) -> Result<i64> {
        Ok(Session::of(vm, this)?.connection::<MyConnection>()?.server.borrow().warnings.into())
    }
}

php_exports! {
    classes: Mysql;
    settings: #[system] "pdo_mysql.default_socket";
}
