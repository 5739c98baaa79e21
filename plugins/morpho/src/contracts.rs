//! The contracts' interfaces, and what the guard lets plans do with them.

use plansmith_sdk::erc20::IERC4626;
use plansmith_sdk::error_abis;
use plansmith_sdk::manifest::Mark;
use plansmith_sdk::prelude::*;

use crate::catalog::{MARKETS, VAULTS};

sol! {
    struct TokenPermit {
        uint8 kind;
        bytes data;
    }

    function vaultBundlesV1Deposit(
        address vault,
        uint256 assets,
        uint256 maxSharePriceE27,
        TokenPermit assetPermit,
        uint256 referralFeePct,
        address referralFeeRecipient,
        uint256 deadline
    );

    interface IVaultBundles {
        error DeadlinePassed();
        error PctExceeded();
        error SlippageExceeded();
        error AlreadyInitiated();
    }

    interface IVault {
        error CannotReceiveShares();
        error CannotReceiveAssets();
        error CannotSendShares();
        error CannotSendAssets();
        error AbsoluteCapExceeded();
        error RelativeCapExceeded();
        error TransferReverted();
        error TransferFromReverted();
    }
}

pub(crate) fn vault_errors() -> Vec<Value> {
    error_abis(IVault::abi::errors())
}

/// A deposit passes through both contracts.
pub(crate) fn deposit_errors() -> Vec<Value> {
    [vault_errors(), error_abis(IVaultBundles::abi::errors())].concat()
}

pub(crate) fn declare(permissions: Permissions) -> Permissions {
    // `owner` only gives up shares, and the vault checks its allowance.
    let mut vaults = Contract::new("vault", "Morpho Vault V2")
        .function(Function::of::<IERC4626::withdrawCall>().not_paid(["owner"]))
        .function(Function::of::<IERC4626::redeemCall>().not_paid(["owner"]));
    for vault in &VAULTS {
        vaults = vaults.at_labelled(vault.market.chain_id.0, vault.address, vault.name);
    }
    let deposit = Function::of::<vaultBundlesV1DepositCall>()
        .mark("vault", Mark::AllowedContract("vault".to_owned()))
        .allowed("referralFeeRecipient", [Address::ZERO]);
    let mut bundles = Contract::new("vault_bundles", "Morpho VaultBundlesV1").spender().function(deposit);
    let mut assets = Contract::new("asset", "Vault asset").token();
    for market in MARKETS {
        bundles = bundles.at(market.chain_id.0, market.vault_bundles_v1);
        assets = assets.at_labelled(market.chain_id.0, market.asset.address, market.asset.symbol);
    }
    permissions.artifacts([ArtifactType::ExecutionPlan]).contract(assets).contract(vaults).contract(bundles)
}
