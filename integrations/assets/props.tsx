<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="props" tilewidth="16" tileheight="16" tilecount="2" columns="2">
 <image source="props.png" width="32" height="16"/>
 <tile id="0">
  <properties>
   <property name="cost" type="class" propertytype="bevy_tilepath::TileCost">
    <properties>
     <property name="cost" type="int" value="1"/>
    </properties>
   </property>
  </properties>
 </tile>
 <tile id="1">
  <properties>
   <property name="cost" type="class" propertytype="bevy_tilepath::TileCost">
    <properties>
     <property name="wall" type="bool" value="true"/>
    </properties>
   </property>
  </properties>
 </tile>
</tileset>
