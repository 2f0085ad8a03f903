"""The Fusion article's two price tables."""

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.tables import (
    UNKNOWN,
    Columns,
    text_table,
)
from drivelab.results.study import Study


def _prices() -> pd.DataFrame:
    prices = published.table("fusion-prices").drop(columns="review")
    return prices.assign(
        usd_per_gb=prices["price_usd"] / (prices["flash_gb"] + prices["disk_gb"]),
        usd_per_flash_gb=prices["price_usd"] / prices["flash_gb"],
        basis="published",
        source=published.source("fusion"),
    )


def _base_prices(prices: pd.DataFrame) -> list[str]:
    return [
        " or ".join(f"${price:,.0f}" for price in pair if pd.notna(price))
        for pair in prices[["base_price_usd", "dearer_base_price_usd"]].to_numpy()
    ]


def _options(_: Study) -> Content:
    prices = _prices()
    rows = prices.assign(base=_base_prices(prices), storage=prices["storage"].fillna("none"))
    columns: Columns = {
        "Machine": ("machine", str),
        "Base price": ("base", str),
        "Upgrade": ("storage", str),
        "Extra cost": ("price_usd", "${:,.0f}".format),
        "For each GB": ("usd_per_gb", "${:.2f}".format),
        "For each GB of flash": ("usd_per_flash_gb", "${:.2f}".format),
    }
    return Content(
        [View(text_table(rows.to_dict("records"), columns), extra_bases=["published"])], prices
    )


def _choice(_: Study) -> Content:
    prices = _prices()
    prices = prices[prices.groupby(["machine", "base_price_usd"])["picked"].transform("any")]
    rows = []
    for machine, offers in prices.groupby("machine", sort=False):
        row = {"Machine": machine, "Base price": _base_prices(offers)[0]}
        for offer in offers.itertuples():
            if offer.disk_gb:
                row[offer.storage] = f"+${offer.price_usd:,.0f}"
            else:
                row["Largest SSD"] = f"+${offer.price_usd:,.0f} ({offer.flash_gb:.0f} GB)"
            if offer.picked:
                row["The article's pick"] = offer.storage
        rows.append(row)
    fusion = list(prices.loc[prices["disk_gb"] > 0, "storage"].unique())
    order = ["Machine", "Base price", *fusion, "Largest SSD", "The article's pick"]
    return Content(
        [View(pd.DataFrame(rows, columns=order).fillna(UNKNOWN), extra_bases=["published"])], prices
    )


PRICES = [
    Background("fusion-options", _options),
    Background("fusion-choice", _choice),
]
