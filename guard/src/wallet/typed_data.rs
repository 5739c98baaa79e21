//! Reads EIP-712 JSON as strictly as a wallet does, into the fields and values that calldata decodes to.

use std::borrow::Cow;
use std::collections::HashSet;

use alloy_primitives::{Address, B256, I256, U256, hex};
use serde_json::{Map, Value};

use super::{array, is_decimal, object, text};
use crate::abi::{Base, Decoded, Field, MAX_DEPTH, check_names, fits, is_identifier, split_type};
use crate::error::{ensure, quoted};
use crate::named::hex_digits;

const DOMAIN: &str = "EIP712Domain";
const DOMAIN_MEMBERS: [(&str, &str); 5] = [
    ("name", "string"),
    ("version", "string"),
    ("chainId", "uint256"),
    ("verifyingContract", "address"),
    ("salt", "bytes32"),
];
const MAX_TYPES: usize = 128;
const MAX_MEMBERS: usize = 128;
/// Fields once every use of a struct is written out, which can be exponential in the JSON's size.
const MAX_FIELDS: usize = 512;
/// Structs in a message. Hashing writes a struct's type out anew for each.
const MAX_STRUCTS: usize = 256;

pub(crate) struct TypedMessage<'a> {
    pub(crate) chain_id: u64,
    pub(crate) verifying_contract: Address,
    pub(crate) primary_type: &'a str,
    pub(crate) fields: Vec<Field>,
    pub(crate) values: Vec<Decoded<'a>>,
}

impl<'a> TypedMessage<'a> {
    pub(crate) fn read(typed_data: &'a Value) -> Result<Self, String> {
        object("the typed data", typed_data, &["types", "primaryType", "domain", "message"], &[])?;
        let declared = typed_data["types"].as_object().filter(|types| types.len() <= MAX_TYPES);
        let declared = declared.ok_or_else(|| format!("`types` is not an object of at most {MAX_TYPES} types"))?;
        let mut reader = Reader { declared, used: HashSet::new(), fields: 0, structs: 0 };
        let (chain_id, verifying_contract) = reader.domain(&typed_data["domain"])?;
        let primary_type = text(typed_data, "primaryType")?;
        ensure!(primary_type != DOMAIN, "the primary type is `{DOMAIN}`");
        let fields = reader.fields(primary_type, "", 0)?;
        ensure!(reader.used.len() == declared.len(), "`types` holds a type that nothing uses");
        let values = reader.values("the message", &fields, &typed_data["message"])?;
        Ok(Self { chain_id, verifying_contract, primary_type, fields, values })
    }
}

struct Reader<'a> {
    declared: &'a Map<String, Value>,
    used: HashSet<&'a str>,
    fields: usize,
    structs: usize,
}

impl<'a> Reader<'a> {
    fn domain(&mut self, domain: &'a Value) -> Result<(u64, Address), String> {
        let fields = self.fields(DOMAIN, "", 0)?;
        let present = DOMAIN_MEMBERS.iter().filter(|(name, _)| domain.get(name).is_some());
        let listed = self.declared.get(DOMAIN).and_then(Value::as_array).into_iter().flatten();
        let agree =
            listed.map(|it| (it["name"].as_str(), it["type"].as_str())).eq(present.map(|it| (Some(it.0), Some(it.1))));
        ensure!(agree, "`{DOMAIN}` does not list the domain's members with their standard types and order");
        self.values("the domain", &fields, domain)?;
        let chain_id = domain["chainId"].as_str().and_then(|digits| digits.parse().ok());
        let contract = domain["verifyingContract"].as_str().and_then(|digits| digits.parse().ok());
        chain_id.zip(contract).ok_or_else(|| "the domain needs a `chainId` and a `verifyingContract`".to_owned())
    }

    fn fields(&mut self, name: &'a str, parent: &str, depth: usize) -> Result<Vec<Field>, String> {
        let members = self.declared.get(name).filter(|_| is_name(name) && Base::elementary(name).is_none());
        let members = members.ok_or_else(|| format!("{} is not a type", quoted(name)))?;
        self.used.insert(name);
        let mut fields = Vec::new();
        for member in array(name, members, MAX_MEMBERS)? {
            self.fields += 1;
            ensure!(self.fields <= MAX_FIELDS, "the types unfold to more than {MAX_FIELDS} fields");
            object("a type's member", member, &["name", "type"], &[])?;
            let (name, ty) = (text(member, "name")?, text(member, "type")?);
            ensure!(is_name(name), "{} is not a member's name", quoted(name));
            let path = Field::path_of(parent, name, 0)?;
            // EIP-712 has no aliases: `uint` would be hashed as written.
            let split = split_type(ty).filter(|(base, _)| ty.len() <= 128 && !matches!(*base, "uint" | "int"));
            let (base, dims) = split.ok_or_else(|| format!("{} is not a type", quoted(ty)))?;
            let depth = depth + dims.len();
            ensure!(depth < MAX_DEPTH, "`{path}` is nested more than {MAX_DEPTH} deep");
            let base = match Base::elementary(base) {
                Some(base) => base,
                None => Base::Tuple(self.fields(base, &path, depth + 1)?),
            };
            fields.push(Field::new(path, base, dims)?);
        }
        check_names(&fields)?;
        Ok(fields)
    }

    fn values(&mut self, what: &str, fields: &[Field], json: &'a Value) -> Result<Vec<Decoded<'a>>, String> {
        self.structs += 1;
        ensure!(self.structs <= MAX_STRUCTS, "the message holds more than {MAX_STRUCTS} structs");
        object(what, json, &fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>(), &[])?;
        fields.iter().map(|field| self.value(field, &field.dims, &json[&field.name])).collect()
    }

    fn value(&mut self, field: &Field, dims: &[Option<usize>], json: &'a Value) -> Result<Decoded<'a>, String> {
        let malformed = || format!("`{}` is not a value of its type in the form that a wallet demands", field.path);
        match (dims.split_last(), &field.base) {
            (Some((length, inner)), _) => {
                let items = json.as_array().filter(|items| length.is_none_or(|length| length == items.len()));
                let items = items.ok_or_else(malformed)?.iter().map(|item| self.value(field, inner, item));
                items.collect::<Result<_, _>>().map(Decoded::List)
            }
            (None, Base::Tuple(members)) => self.values(&field.path, members, json).map(Decoded::List),
            (None, base) => scalar(base, json).ok_or_else(malformed),
        }
    }
}

fn is_name(name: &str) -> bool {
    is_identifier(name) && !name.contains('$') && name.len() <= 128
}

/// Integers are canonical decimal strings, and hex is lower case.
fn scalar<'a>(base: &Base, json: &'a Value) -> Option<Decoded<'a>> {
    let bytes = || {
        let digits = hex_digits(json.as_str()?).filter(|digits| !digits.bytes().any(|it| it.is_ascii_uppercase()))?;
        hex::decode(digits).ok()
    };
    let sized = |size: usize| bytes().filter(|bytes| bytes.len() == size);
    let word = match base {
        Base::String => return Some(Decoded::Bytes(Cow::Borrowed(json.as_str()?.as_bytes()))),
        Base::Bytes => return Some(Decoded::Bytes(Cow::Owned(bytes()?))),
        Base::Address => B256::left_padding_from(&sized(20)?),
        Base::FixedBytes(size) => B256::right_padding_from(&sized(*size)?),
        Base::Bool => B256::with_last_byte(json.as_bool()?.into()),
        Base::Uint(_) => U256::from_str_radix(json.as_str().filter(|digits| is_decimal(digits))?, 10).ok()?.into(),
        Base::Int(_) => {
            let is_canonical = |text: &&str| *text != "-0" && is_decimal(text.strip_prefix('-').unwrap_or(text));
            I256::from_dec_str(json.as_str().filter(is_canonical)?).ok()?.into_raw().into()
        }
        Base::Tuple(_) => return None,
    };
    fits(base, &word).then_some(Decoded::Word(word))
}
