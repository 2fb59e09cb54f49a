"""The games behind other libraries' interfaces: Gymnasium, PettingZoo's parallel API and OpenSpiel."""
