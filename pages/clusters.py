"""Which failures are the same failure?"""

import streamlit as st

from workbench.analysis.clusters.grouping import find_clusters
from workbench.ui import links, markup, page, session, text
from workbench.ui.problems import cluster_list
from workbench.ui.problems.cluster_map import show_cluster_map
from workbench.ui.problems.cluster_view import show_cluster

page.require_trajectories("Clusters")
page.header("Clusters")
with st.spinner("Grouping the failures by cause"):
    clustering = find_clusters(session.selection(), cluster_list.current_detail())
if clustering.warning:
    st.warning(text.markdown(clustering.warning))

asked = st.query_params.get("cluster")
if not clustering.clusters:
    explore = markup.link("Explore", links.explore())
    page.empty(
        "No failures to cluster", "Widen the filter, or look at the passes in ", explore, "."
    )
elif cluster := clustering.find(asked):
    show_cluster(cluster, clustering)
else:
    if asked:
        st.info("That cluster does not exist under this filter. These are the ones that do.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        page.lead(clustering.headline())
        cluster_list.show_detail_control()
    show_cluster_map(clustering)
    cluster_list.show_cluster_table(clustering)
