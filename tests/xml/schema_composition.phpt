--TEST--
A schema has imports, groups, wildcards, derived types, keys and defaults
--FILE--
<?php
libxml_use_internal_errors(true);
$imported = tempnam(sys_get_temp_dir(), 'schema');
file_put_contents($imported, <<<'XML'
    <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns="urn:shop" xmlns:s="urn:shop" targetNamespace="urn:shop" elementFormDefault="qualified">
      <xs:element name="shop">
        <xs:complexType>
          <xs:choice maxOccurs="unbounded"><xs:group ref="goods"/><xs:any namespace="##other" processContents="lax"/></xs:choice>
        </xs:complexType>
        <xs:unique name="codes"><xs:selector xpath="s:item"/><xs:field xpath="@code"/></xs:unique>
      </xs:element>
      <xs:group name="goods"><xs:sequence><xs:element name="item" type="item"/></xs:sequence></xs:group>
      <xs:complexType name="coded"><xs:attribute name="code" type="code" use="required"/></xs:complexType>
      <xs:complexType name="item">
        <xs:complexContent><xs:extension base="coded"><xs:attribute name="unit" default="kg"/></xs:extension></xs:complexContent>
      </xs:complexType>
      <xs:simpleType name="code"><xs:restriction base="xs:string"><xs:pattern value="[a-z-[x]]+"/></xs:restriction></xs:simpleType>
    </xs:schema>
    XML);
$schema = "<schema xmlns='http://www.w3.org/2001/XMLSchema'><import namespace='urn:shop' schemaLocation='file://$imported'/></schema>";
$document = new DOMDocument();
foreach (['<item code="a"/><item code="x"/>', '<item code="a"/><item code="a"/>'] as $goods) {
    $document->loadXML("<shop xmlns='urn:shop'>$goods</shop>");
    var_dump($document->schemaValidateSource($schema));
}
libxml_clear_errors();
foreach (["<item code='a'/>\n<item size='1'/>", '<item code="a"><b/><b/></item>', '<item code="a"/><o:x xmlns:o="urn:o"/><item code="b"/>'] as $index => $goods) {
    $document->loadXML("<shop xmlns='urn:shop'>$goods</shop>");
    var_dump($document->schemaValidateSource($schema, LIBXML_SCHEMA_CREATE));
    foreach ($index === 0 ? libxml_get_errors() : [] as $error) echo "$error->line: $error->message";
}
echo $document->saveXML($document->documentElement), "\n";
unlink($imported);
var_dump(@$document->schemaValidateSource("<schema xmlns='http://www.w3.org/2001/XMLSchema'><include schemaLocation='$imported'/></schema>"));
--EXPECT--
bool(false)
bool(false)
bool(false)
2: Element '{urn:shop}item', attribute 'size': The attribute 'size' is not allowed.
2: Element '{urn:shop}item': The attribute 'code' is required but missing.
bool(false)
bool(true)
<shop xmlns="urn:shop"><item code="a" unit="kg"/><o:x xmlns:o="urn:o"/><item code="b" unit="kg"/></shop>
bool(false)
