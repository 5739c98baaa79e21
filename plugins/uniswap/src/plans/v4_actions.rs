//! The action list that the V4 position manager runs. The codes are those of v4-periphery's `Actions.sol`.

use plansmith_sdk::alloy_primitives::Bytes;
use plansmith_sdk::alloy_sol_types::SolValue;
use plansmith_sdk::prelude::*;

use crate::abi::IV4Manager::modifyLiquiditiesCall;
use crate::abi::V4Action;

/// An action's arguments, tied to its code.
pub(super) trait Action: SolCall {
    const CODE: u8;
}

macro_rules! codes {
    ($($arguments:ident = $code:literal),*) => {
        $(impl Action for V4Action::$arguments {
            const CODE: u8 = $code;
        })*
    };
}

codes!(
    increaseCall = 0x00,
    decreaseCall = 0x01,
    mintCall = 0x02,
    burnCall = 0x03,
    settlePairCall = 0x0d,
    takePairCall = 0x11,
    closeCurrencyCall = 0x12,
    sweepCall = 0x14
);

#[derive(Default)]
#[must_use]
pub(super) struct Actions {
    codes: Vec<u8>,
    parameters: Vec<Bytes>,
}

impl Actions {
    pub(super) fn then<A: Action>(mut self, action: &A) -> Self {
        let mut parameters = Vec::new();
        action.abi_encode_raw(&mut parameters);
        self.codes.push(A::CODE);
        self.parameters.push(parameters.into());
        self
    }

    pub(super) fn into_call(self, deadline: U256) -> modifyLiquiditiesCall {
        let unlock_data = (Bytes::from(self.codes), self.parameters).abi_encode_params();
        modifyLiquiditiesCall { unlockData: unlock_data.into(), deadline }
    }
}
