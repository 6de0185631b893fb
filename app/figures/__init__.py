"""Views, overlays, charts and figures: what is drawn, on screen and on paper."""
