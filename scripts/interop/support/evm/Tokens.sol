// SPDX-License-Identifier: MIT
// OpenZeppelin's standard tokens and vault, made deployable. Anyone may mint.
pragma solidity 0.8.28;

import {ERC20, IERC20} from "token/ERC20/ERC20.sol";
import {ERC4626} from "token/ERC20/extensions/ERC4626.sol";
import {ERC721} from "token/ERC721/ERC721.sol";
import {ERC1155} from "token/ERC1155/ERC1155.sol";

contract Token is ERC20("Token", "TKN") {
    function mint(address to, uint256 amount) external {
        _mint(to, amount);
    }
}

/// Like USDT on Ethereum, it refuses to replace one nonzero allowance with another.
contract ZeroFirstToken is Token {
    function approve(address spender, uint256 amount) public override returns (bool) {
        require(amount == 0 || allowance(msg.sender, spender) == 0, "approve zero first");
        return super.approve(spender, amount);
    }
}

contract Vault is ERC4626 {
    constructor(IERC20 asset) ERC20("Vault", "VLT") ERC4626(asset) {}
}

contract Nft is ERC721("Nft", "NFT") {
    function mint(address to, uint256 id) external {
        _mint(to, id);
    }
}

contract MultiToken is ERC1155("") {
    function mint(address to, uint256 id, uint256 amount) external {
        _mint(to, id, amount, "");
    }
}

/// Accepts safe transfers, and remembers the data that came with each id.
contract Receiver {
    mapping(address token => mapping(uint256 id => bytes)) public dataOf;

    function onERC721Received(address, address, uint256 id, bytes calldata data) external returns (bytes4) {
        dataOf[msg.sender][id] = data;
        return msg.sig;
    }

    function onERC1155Received(address, address, uint256 id, uint256, bytes calldata data) external returns (bytes4) {
        dataOf[msg.sender][id] = data;
        return msg.sig;
    }
}
