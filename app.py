"""`streamlit run app.py` serves the pages for the lake at `VERDICTLAKE_LAKE`, else `./lake`."""

from verdictlake.pages.kit.shell import show_app

show_app()
