use fastrand::Rng;

use super::encode::SQRT_RATIOS;
use super::*;

/// Reads calldata back from the layout alone.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> [u8; N] {
        let (head, rest) = self.0.split_first_chunk().unwrap();
        self.0 = rest;
        *head
    }

    fn address(&mut self) -> Address {
        Address(self.take::<20>().into())
    }

    fn route(&mut self) -> Route {
        let [flags, last_split] = self.take();
        assert!(flags <= 3);
        Route {
            specified_token: self.address(),
            calculated_token: self.address(),
            threshold: i128::from_be_bytes(self.take()),
            recipient: (flags & 1 != 0).then(|| self.address()),
            deadline: (flags & 2 != 0).then(|| u32::from_be_bytes(self.take())),
            splits: (0..=last_split).map(|_| self.split()).collect(),
        }
    }

    fn split(&mut self) -> Split {
        let (amount_specified, [last_hop]) = (i128::from_be_bytes(self.take()), self.take());
        Split { amount_specified, hops: (0..=last_hop).map(|_| self.hop()).collect() }
    }

    fn hop(&mut self) -> Hop {
        let forwardee = match self.take() {
            [0] => None,
            [1] => Some(self.address()),
            [2] => return Hop::Wrapper { underlying: self.address(), wrapped: self.address() },
            [other] => panic!("hop type {other}"),
        };
        let (token0, token1, config) = (self.address(), self.address(), B256::new(self.take()));
        let sqrt_ratio_limit = U256::from_be_slice(&self.take::<12>()).to();
        let control = u32::from_be_bytes(self.take());
        let (skip_ahead, allow_partial) = (control & 0x7fff_ffff, control >> 31 == 1);
        Hop::Pool(PoolHop { forwardee, token0, token1, config, sqrt_ratio_limit, skip_ahead, allow_partial })
    }
}

fn any_address(rng: &mut Rng) -> Address {
    Address(std::array::from_fn::<_, 20, _>(|_| rng.u8(..)).into())
}

fn any_pool(rng: &mut Rng, from: Address, to: Address) -> PoolHop {
    PoolHop {
        forwardee: rng.bool().then(|| any_address(rng)),
        token0: from.min(to),
        token1: from.max(to),
        config: B256::new(std::array::from_fn(|_| rng.u8(..))),
        sqrt_ratio_limit: [0, *SQRT_RATIOS.start(), *SQRT_RATIOS.end(), rng.u128(SQRT_RATIOS)][rng.usize(..4)],
        skip_ahead: rng.u32(..1 << 31),
        allow_partial: rng.bool(),
    }
}

fn any_route(rng: &mut Rng, splits: usize, hops: usize) -> Route {
    let (specified_token, calculated_token) = (any_address(rng), any_address(rng));
    let mut split = || {
        let between = (1..hops).map(|_| any_address(rng));
        let path: Vec<_> = [specified_token].into_iter().chain(between).chain([calculated_token]).collect();
        let hop = |pair: &[Address]| match rng.u8(..6) {
            0 => Hop::Wrapper { underlying: pair[0], wrapped: pair[1] },
            1 => Hop::Wrapper { underlying: pair[1], wrapped: pair[0] },
            _ => Hop::Pool(any_pool(rng, pair[0], pair[1])),
        };
        Split { hops: path.windows(2).map(hop).collect(), amount_specified: rng.i128(..) }
    };
    Route {
        splits: (0..splits).map(|_| split()).collect(),
        specified_token,
        calculated_token,
        threshold: rng.i128(..),
        recipient: rng.bool().then(|| any_address(rng)),
        deadline: rng.bool().then(|| rng.u32(..)),
    }
}

#[test]
fn what_is_encoded_decodes_to_the_same_route() {
    let mut rng = Rng::with_seed(8);
    let small: Vec<_> = (0..500).map(|_| (rng.usize(1..5), rng.usize(1..5))).collect();
    for (splits, hops) in small.into_iter().chain([(256, 1), (1, 256)]) {
        let route = any_route(&mut rng, splits, hops);
        let bytes = route.encode().unwrap();
        let mut reader = Reader(&bytes);
        assert_eq!(reader.route(), route);
        assert!(reader.0.is_empty());
    }
}

#[test]
fn a_count_that_does_not_fit_its_byte_is_refused() {
    let mut rng = Rng::with_seed(9);
    for (splits, hops) in [(0, 1), (257, 1), (1, 257)] {
        assert!(any_route(&mut rng, splits, hops).encode().unwrap_err().contains("1 to 256"));
    }
}

#[test]
fn a_route_that_loses_any_hop_is_refused() {
    let mut rng = Rng::with_seed(10);
    for _ in 0..200 {
        let hops = rng.usize(1..5);
        let mut route = any_route(&mut rng, 3, hops);
        route.splits[rng.usize(..3)].hops.remove(rng.usize(..hops));
        assert!(route.encode().is_err());
    }
}

#[test]
fn a_pool_field_that_would_spill_or_mislead_is_refused() {
    let changes: [fn(&mut PoolHop); 5] = [
        |pool| std::mem::swap(&mut pool.token0, &mut pool.token1),
        |pool| pool.sqrt_ratio_limit = SQRT_RATIOS.start() - 1,
        |pool| pool.sqrt_ratio_limit = SQRT_RATIOS.end() + 1,
        |pool| pool.skip_ahead = 1 << 31,
        |pool| pool.forwardee = Some(Address::ZERO),
    ];
    let mut rng = Rng::with_seed(11);
    for change in changes {
        let mut route = any_route(&mut rng, 1, 1);
        let mut pool = any_pool(&mut rng, route.specified_token, route.calculated_token);
        change(&mut pool);
        route.splits[0].hops = vec![Hop::Pool(pool)];
        assert!(route.encode().is_err());
    }
}
