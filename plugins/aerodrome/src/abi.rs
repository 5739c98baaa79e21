//! The core contracts, from aerodrome-finance/contracts, `contracts/interfaces`.
//!
//! An interface also lists the errors that its plans may meet, for the wallet to name them.
#![allow(clippy::too_many_arguments)]

plansmith_sdk::sol! {
    interface IRouter {
        function addLiquidity(
            address tokenA, address tokenB, bool stable, uint256 amountADesired, uint256 amountBDesired,
            uint256 amountAMin, uint256 amountBMin, address to, uint256 deadline
        ) external returns (uint256 amountA, uint256 amountB, uint256 liquidity);
        function removeLiquidity(
            address tokenA, address tokenB, bool stable, uint256 liquidity, uint256 amountAMin, uint256 amountBMin,
            address to, uint256 deadline
        ) external returns (uint256 amountA, uint256 amountB);
        function quoteAddLiquidity(
            address tokenA, address tokenB, bool stable, address _factory, uint256 amountADesired,
            uint256 amountBDesired
        ) external view returns (uint256 amountA, uint256 amountB, uint256 liquidity);
        function quoteRemoveLiquidity(
            address tokenA, address tokenB, bool stable, address _factory, uint256 liquidity
        ) external view returns (uint256 amountA, uint256 amountB);

        error Expired();
        error InsufficientAmount();
        error InsufficientAmountA();
        error InsufficientAmountB();
        error InsufficientAmountADesired();
        error InsufficientAmountBDesired();
        error InsufficientLiquidity();
        error SameAddresses();
        error ZeroAddress();
        error DepositsNotEqual();
        error BelowMinimumK();
        error InsufficientLiquidityMinted();
        error InsufficientLiquidityBurned();
    }

    interface IPoolFactory {
        function getPool(address tokenA, address tokenB, bool stable) external view returns (address pool);
    }

    interface IGauge {
        function deposit(uint256 _amount) external;
        function withdraw(uint256 _amount) external;
        function getReward(address _account) external;
        function earned(address _account) external view returns (uint256 _earned);
        function balanceOf(address account) external view returns (uint256);
        function stakingToken() external view returns (address);
        function rewardToken() external view returns (address);

        error NotAlive();
        error NotAuthorized();
        error ZeroAmount();
    }

    interface IVoter {
        function vote(uint256 _tokenId, address[] _poolVote, uint256[] _weights) external;
        function reset(uint256 _tokenId) external;
        function claimFees(address[] _fees, address[][] _tokens, uint256 _tokenId) external;
        function claimBribes(address[] _bribes, address[][] _tokens, uint256 _tokenId) external;
        function gauges(address pool) external view returns (address);
        function isAlive(address gauge) external view returns (bool);
        function lastVoted(uint256 tokenId) external view returns (uint256);

        error AlreadyVotedOrDeposited();
        error DistributeWindow();
        error GaugeDoesNotExist(address _pool);
        error GaugeNotAlive(address _gauge);
        error InactiveManagedNFT();
        error NonZeroVotes();
        error NotApprovedOrOwner();
        error NotWhitelistedNFT();
        error TooManyPools();
        error UnequalLengths();
        error ZeroBalance();
        error NotAuthorized();
    }

    interface IVotingEscrow {
        function createLock(uint256 _value, uint256 _lockDuration) external returns (uint256);
        function increaseAmount(uint256 _tokenId, uint256 _value) external;
        function increaseUnlockTime(uint256 _tokenId, uint256 _lockDuration) external;
        function lockPermanent(uint256 _tokenId) external;
        function unlockPermanent(uint256 _tokenId) external;
        function withdraw(uint256 _tokenId) external;
        function locked(uint256 _tokenId) external view returns (int128 amount, uint256 end, bool isPermanent);
        function balanceOfNFT(uint256 _tokenId) external view returns (uint256);
        function voted(uint256 _tokenId) external view returns (bool);
        function escrowType(uint256 tokenId) external view returns (uint8);

        error AlreadyVoted();
        error LockDurationNotInFuture();
        error LockDurationTooLong();
        error LockExpired();
        error LockNotExpired();
        error NoLockFound();
        error NonExistentToken();
        error NotApprovedOrOwner();
        error NotManagedOrNormalNFT();
        error NotNormalNFT();
        error NotPermanentLock();
        error PermanentLock();
        error ZeroAmount();
    }

    interface IRewardsDistributor {
        function claim(uint256 tokenId) external returns (uint256);
        function claimable(uint256 tokenId) external view returns (uint256);

        error NotManagedOrNormalNFT();
        error UpdatePeriod();
    }
}
